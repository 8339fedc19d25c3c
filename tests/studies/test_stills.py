from agents.storage import save
from studies.models import Job
from studies.protocols.frozen import frozen
from tests.saliency.players import untrained


def test_close_stills_of_a_tall_game_are_published_and_only_their_steps_are_scored(small, settings, tmp_path):
    settings.AGENTS_FOLDER = tmp_path
    save(untrained("stacking", game="carnival"), tmp_path / "mine.safetensors")
    study = small(
        items=0,
        conditions={"levels": {"map": {"explain": "gradient", "layout": "stills", "still_gap": 0.13}}},
        clips={"main": {"agent": "mine", "at": [{"seed": 3, "step": 30}], "seconds": 1}},
        flow=[{"trials": {"task": "rate-clip", "clips": "main"}}],
    )
    (shot,) = [job.payload["shot"] for job in Job.objects.filter(kind="scores")]
    assert (shot["start"], shot["stop"]) == (26, 31)  # two gaps of two steps
    (side,) = frozen(study.protocol_id).find("rate-clip/main", 0, ("map",)).content.sides
    assert [panel.height for panel in side.panels] == [4 * 214 + 80] * 3
