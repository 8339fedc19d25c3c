"""Where an amendment has replaced an item, the plan's `item:` means the new one, which the export names apart."""

from analysis.design import Block, Design
from analysis.plan.entries import Scope
from analysis.plan.schema import Plan
from studies.fieldwork.scoring import Scoring
from studies.protocols.trial_flow import trial_flow


def design_and_plan(scoring: Scoring) -> tuple[Design, Plan]:
    """Those of the protocol in force, with its items called as the tables call them, and how its blocks are dealt."""
    protocol = scoring.protocol
    design, plan, flow = protocol.bundle.outline(), protocol.study.analysis, trial_flow(protocol.bundle)

    def exported(names: tuple[str, ...], blocks: tuple[str, ...]) -> tuple[str, ...]:
        decks = [one.deck for one in protocol.study.blocks if (one.block in blocks if blocks else not one.practice)]
        found = ([scoring.items.get((protocol.pk, deck, name)) for deck in decks] for name in names)
        return tuple(next((one.name for one in its if one), name) for name, its in zip(names, found, strict=True))

    def renamed(entries: tuple[Scope, ...]) -> tuple[Scope, ...]:
        return tuple(one.model_copy(update={"item": exported(one.item, one.block or plan.block)}) for one in entries)

    def completed(block: Block) -> Block:
        dealing = None if block.practice else flow.outline(block.name)
        return block.model_copy(update={"item_names": exported(block.item_names, (block.name,)), "dealing": dealing})

    blocks = map(completed, design.blocks)
    return (
        design.model_copy(update={"blocks": tuple(blocks)}),
        plan.model_copy(update={"compare": renamed(plan.compare), "tests": renamed(plan.tests)}),
    )
