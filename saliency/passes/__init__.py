"""The forward passes over changed inputs: blurred patches, features at their means, and objects painted over."""

from saliency.passes.features import FeaturePasses
from saliency.passes.grid import Perturbed
from saliency.passes.perturbed import PerturbedPasses

__all__ = ["FeaturePasses", "Perturbed", "PerturbedPasses"]
