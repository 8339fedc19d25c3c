"""All that is needed to run an agent besides its weights. Readable without torch or the emulator."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

SCREEN_SHAPE = (210, 160)
FRAMES_PER_SECOND = 60
MOST_ACTIONS = 256  # a recording's key takes one byte for each
MOST_FEATURES = 4096

Label = Annotated[str, Field(min_length=1, max_length=60)]
Named = Literal["feature", "action"]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=8192)], ...], Field(max_length=16)]
Activation = Literal["Tanh", "ReLU", "ELU", "LeakyReLU", "GELU", "SiLU", "Mish", "SELU", "Sigmoid", "Softplus"]
Padding = Literal["first", "black"]
AtariWrappers = Literal["AtariWrapper", "CleanRL", "AtariPreprocessing"]
Share = Annotated[float, Field(ge=0, le=1)]
Skip = Annotated[int, Field(ge=1, le=60)]
Row = Annotated[int, Field(ge=0, le=4096)]
Action = int | tuple[float, ...]  # an index into the actions, or a number for each dimension


def neutral_names(kind: Named, count: int) -> tuple[str, ...]:
    return tuple(f"{kind.title()} {number}" for number in range(count))


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Dimension(Frozen):
    """One number of a continuous action."""

    name: Label = Field(description="What people read beside its slider.")
    low: FiniteFloat = Field(description="The least that it can be.")
    high: FiniteFloat = Field(description="The most that it can be.")
    less: Label | None = Field(None, description="What the lower half of the range does, such as `steer left`.")
    more: Label | None = Field(None, description="What the upper half does.")
    idle: float = Field(
        0.1, ge=0, lt=0.5, description="Within this share of the range from its middle, an action has no direction."
    )

    @model_validator(mode="after")
    def _has_two_ends(self) -> Self:
        if self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        if len({words.casefold() for words in (*self.ends, "neither")}) < 3:
            raise ValueError("`less` and `more` must differ from each other, and from `neither`")
        return self

    @property
    def ends(self) -> tuple[str, str]:
        """The words for its two directions."""
        return self.less or f"{self.name} −", self.more or f"{self.name} +"


class EmulatorSettings(Frozen):
    """The defaults are those of the A3C checkpoints."""

    frame_skip: tuple[Skip, Skip] = (2, 4)  # each action is held for a random number of frames in this closed range
    sticky: Share = 0.0  # the chance that a frame repeats the previous action
    noops: Annotated[int, Field(ge=0, le=1000)] = 0  # a game starts with 1 to this many idle frames
    max_pool: bool = False  # the agent sees the brighter of the last two frames
    fire: bool = False  # FIRE is pressed for the agent at the start and after each lost life
    # Written only where it is not Atari's, so that stored settings and the hashes of them stay as they are.
    frames_per_second: float = Field(FRAMES_PER_SECOND, gt=0, le=240, exclude_if=lambda rate: rate == FRAMES_PER_SECOND)
    # The names of the agent's actions, in the order of its outputs. With none it has all that the game uses.
    actions: tuple[Label, ...] = Field((), max_length=MOST_ACTIONS, exclude_if=lambda names: not names)
    # Where actions are continuous, one for each of `actions`.
    dimensions: tuple[Dimension, ...] = Field((), max_length=MOST_ACTIONS, exclude_if=lambda some: not some)
    # The frames in one step of a Gymnasium id that skips frames itself. Wrappers around it repeat, pool and idle by
    # those steps, and `frame_skip` is their sum.
    inner_skip: tuple[Skip, Skip] | None = Field(None, exclude_if=lambda skip: skip is None)
    # As in the libraries' wrappers, `fire` and the stack of frames start anew at each life (true) or only with the
    # game (false). With None, FIRE is pressed at each life and the stack runs on.
    episodic_life: bool | None = Field(None, exclude_if=lambda episodic: episodic is None)

    @model_validator(mode="after")
    def _skip_is_a_range(self) -> Self:
        if self.frame_skip[0] > self.frame_skip[1]:
            raise ValueError("frame_skip must name the lower number first")
        if self.inner_skip and tuple(self.repeats * frames for frames in self.inner_skip) != self.frame_skip:
            raise ValueError("frame_skip must be a multiple of inner_skip")
        return self

    @property
    def repeats(self) -> int:
        """How many steps of `inner_skip` make one of the agent's."""
        return self.frame_skip[0] // self.inner_skip[0] if self.inner_skip else 1

    @property
    def steps_per_second(self) -> float:
        return self.frames_per_second / (sum(self.frame_skip) / 2)


class Preprocessing(Frozen):
    """How screens become the network's input. The defaults are those of the A3C checkpoints."""

    rows: tuple[Row, Row] = (35, 195)  # the crop, end excluded
    grey: Literal["mean", "luminance"] = "mean"
    stretch: bool = True  # the darkest pixel of each frame becomes 0 and the brightest 255
    size: Annotated[int, Field(ge=8, le=256)] = 80
    resize: Literal["bilinear", "area"] = "bilinear"
    stack: Annotated[int, Field(ge=1, le=32)] = 1
    objects: bool = False  # one plane per kind of object in the newest screen follows the stacked frames
    # What fills the stack at the start of an episode.
    padding: Padding = Field("first", exclude_if=lambda padding: padding == "first")
    # Frames are pooled, made grey and shrunk. The step that makes them grey may also come first or last.
    grey_step: Literal["first", "second", "last"] = Field("second", exclude_if=lambda step: step == "second")

    @model_validator(mode="after")
    def _crop_is_not_empty(self) -> Self:
        if self.rows[0] >= self.rows[1]:
            raise ValueError("rows must name the top of the crop first, and then its end")
        return self


# What most of the literature uses since Mnih et al. 2015. Each library's wrappers differ from it in details.
STANDARD_EMULATOR = EmulatorSettings(frame_skip=(4, 4), noops=30, max_pool=True, fire=True)
STANDARD_PREPROCESSING = Preprocessing(rows=(0, 210), grey="luminance", stretch=False, size=84, resize="area", stack=4)


class CustomSpec(Frozen):
    """A network that the operator has registered. A file can only name it, never say where its code is."""

    name: str
    critic: bool
    state_size: Annotated[int, Field(ge=0, le=2**20)]
    # Our features, in the order in which the module takes them, where that is another.
    order: tuple[Annotated[int, Field(ge=0)], ...] = Field((), exclude_if=lambda order: not order)


class Port(Frozen):
    """An input of an ONNX graph."""

    name: str
    shape: tuple[Annotated[int, Field(ge=-1, le=2**20)], ...] = Field(max_length=8)  # -1 stands for the batch
    dtype: Literal["float32", "float64", "float16", "uint8", "int32", "int64"]

    @property
    def size(self) -> int:
        """The numbers that it takes for one observation."""
        return abs(math.prod(self.shape))


class GraphSpec(Frozen):
    """How an ONNX graph is called. Its bytes are the agent's only weights."""

    length: Annotated[int, Field(ge=1, le=2**29)]  # in bytes
    observation: Port
    output: str
    value: str | None = None
    states: tuple[tuple[Port, str], ...] = Field((), max_length=8)  # each with the output that gives its next value
    batched: bool  # whether one call can take several observations
    channels_last: bool = False
    white: Literal[1, 255] = 1  # the brightest pixel, as the graph takes it
    probabilities: bool = False  # whether the output holds those, whose logs are then the logits
    order: tuple[Annotated[int, Field(ge=0)], ...] = ()  # as a custom network's

    @property
    def state_size(self) -> int:
        return sum(port.size for port, _ in self.states)


class Bound(Frozen):
    """How a network's last layer becomes a continuous action. Unless it is squashed, it is in the game's units."""

    squash: bool = False  # whether tanh maps it onto the range
    limit: float | None = Field(None, gt=0, allow_inf_nan=False)  # the size to which it is clipped before that


class Layers(Frozen):
    """The widths of a perceptron's hidden layers. The actor's and the critic's follow the shared ones."""

    shared: Widths = ()
    actor: Widths = ()
    critic: Widths | None = None  # None in a network of Q-values
    activation: Activation
    clip: float | None = Field(None, gt=0, allow_inf_nan=False)  # the largest size of a standardised feature
    # Whether the critic is a Q-function, which takes the agent's continuous action after the features.
    critic_takes_action: bool = Field(False, exclude_if=lambda takes: not takes)


class NetworkSpec(Frozen):
    kind: Literal["a3c-gru", "a3c-lstm", "nature-actor-critic", "nature-q", "mlp", "custom", "onnx"]
    actions: Annotated[int, Field(ge=1, le=MOST_ACTIONS)]
    channels: Annotated[int, Field(ge=1, le=MOST_FEATURES)] = 1  # or the length of a vector
    custom: CustomSpec | None = None
    layers: Layers | None = Field(None, exclude_if=lambda layers: layers is None)
    graph: GraphSpec | None = Field(None, exclude_if=lambda graph: graph is None)
    bound: Bound | None = Field(None, exclude_if=lambda bound: bound is None)

    @model_validator(mode="after")
    def _custom_is_named(self) -> Self:
        if (self.kind == "custom") != (self.custom is not None):
            raise ValueError("a custom network, and no other, needs the settings under `custom`")
        if (self.kind == "mlp") != (self.layers is not None):
            raise ValueError("an mlp, and no other network, needs `layers`")
        if (self.kind == "onnx") != (self.graph is not None):
            raise ValueError("an onnx network, and no other, needs `graph`")
        if (own := self.custom or self.graph) and own.order and sorted(own.order) != list(range(self.channels)):
            raise ValueError("`order` must hold each feature once")
        return self

    @property
    def has_critic(self) -> bool:
        if self.layers:
            return self.layers.critic is not None
        if self.graph:
            return self.graph.value is not None
        return self.custom.critic if self.custom else self.kind != "nature-q"

    @property
    def recurrent(self) -> bool:
        own = self.custom or self.graph
        return own.state_size > 0 if own else self.kind.startswith("a3c")

    def refusals(self, what: str) -> Iterator[str]:
        """Why `what`, which needs gradients or looks into the layers, cannot be had."""
        if self.graph:
            yield f"{what} needs the network's gradients or layers, and an ONNX graph can only be run forward"


class Hints(Frozen):
    """Marks drawn into every frame that tell an expert's most probable action (Greydanus et al. 2018)."""

    expert: str  # a bundled agent, so that the file runs wherever the package is installed
    random: bool = False  # the marks tell a random action instead


class AgentSpec(Frozen):
    game: str  # an environment's name, such as "space_invaders"
    network: NetworkSpec
    preprocessing: Preprocessing = Preprocessing()
    emulator: EmulatorSettings = EmulatorSettings()
    epsilon: Share | None = None  # None samples from the policy; a number is greedy, with this share of random actions
    hints: Hints | None = None
    # The names of the numbers that the agent sees, where it sees no screen. `features_of` gives those to show.
    features: tuple[Label, ...] = Field((), exclude_if=lambda names: not names)

    @model_validator(mode="after")
    def _dimensions_fit(self) -> Self:
        if len(self.emulator.dimensions) != (self.network.actions if self.network.bound else 0):
            raise ValueError("a network with `bound`, and no other, needs one of the `dimensions` for each output")
        return self
