"""Pages, questions and options show pictures and videos, and `{{example}}` a clip that is not among the items."""

import json
import re
from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.test import Client
from PIL import Image

from studies.fieldwork.links import entry_path
from studies.jobs.integrity import survey
from studies.models import Protocol, Study
from studies.outputs.packs import pack, unpack
from studies.protocols.frozen import frozen
from studies.services import drafts, publish, withdraw
from studies.studyfile import InvalidStudy, load
from tests import kit
from tests.studies.console import lab

OPTIONS = {"red": "![Tom's red](red.png)", "blue": "![Blue](my blue (1).png) or so"}
FLOW = [
    {"consent": "consent.md"},
    {"page": "texts/page.md"},
    {"survey": {"questions": [{"name": "liked", "ask": "Which?", "options": OPTIONS}]}},
    {"trials": kit.TRIALS | {"options": {"left": OPTIONS["red"], "right": OPTIONS["blue"]}, "feedback": True}},
]
PAGE = "# Look\n\n![A film](../film.mp4)\n`![code](none.png)`\n\n{{example}}\n"
EXAMPLE = "clip,condition,file\ne,plain,red.png\ne,saliency,my blue (1).png"
SETS = kit.STUDY["clips"] | {"example": {"table": "example.csv"}}


def picture(colour):
    Image.new("RGB", (40, 30), colour).save(data := BytesIO(), "PNG")
    return data.getvalue()


def write(folder, page=PAGE, files=None, **keys):
    (folder / "texts").mkdir(parents=True, exist_ok=True)
    (folder / "red.png").write_bytes(picture("red"))
    (folder / "my blue (1).png").write_bytes(picture("blue"))
    (folder / "film.mp4").write_bytes(kit.video(7))
    texts = {"consent.md": "May we?\n\n![Our logo](red.png)", "texts/page.md": page, "example.csv": EXAMPLE}
    return kit.write_study(folder, 2, files=texts | (files or {}), **{"flow": FLOW, "clips": SETS} | keys)


def sources(html):
    return re.findall(r'<(?:img|video) class="picture" src="([^"]+)"', html)


def colour(address):
    return Image.open(BytesIO(lab.body(Client().get(address)))).getpixel((0, 0))


def test_each_person_gets_the_pictures_and_the_example_of_their_condition(database, tmp_path):
    study, examples = kit.publish(write(tmp_path)), {}
    [logo] = sources(Client().get(entry_path(study)).content.decode())
    assert colour(logo) == (255, 0, 0) and not study.participants.exists()
    for person in (kit.Person(study).start(), kit.Person(study).start()):
        film, example = sources(person.stage["html"])
        assert Client().get(film)["Content-Type"] == "video/mp4" and "![code](none.png)" in person.stage["html"]
        examples[person.row.stages.first().condition] = colour(example), film
        assert (
            Client().get(re.sub("/p/.*/picture", logo.partition("/picture")[0] + "/picture", film)).status_code == 404
        )
        person.answer()
        assert list(map(colour, sources(person.stage["html"]))) == [(255, 0, 0), (0, 0, 255)]
        assert 'alt="Tom&#x27;s red"' in person.stage["html"] and ".png" not in person.stage["html"]
        person.answer(fields={"q0": ["1"]})
        assert len(sources(person.stage["html"])) == 2 and ".png" not in person.stage["html"]
        assert len(sources(person.past_feedback().partition('class="after"')[2])) == 1
        person.finish()
    assert (examples["plain"][0], examples["saliency"][0]) == ((255, 0, 0), (0, 0, 255))
    assert examples["plain"][1][-32:] != examples["saliency"][1][-32:]

    tables = kit.exported(study, tmp_path / "out")
    assert [row["item"] for row in tables["items"]] == ["c0", "c1"]
    assert {row["liked"] for row in tables["participants"]} == {"blue"}
    pages = json.loads(next((tmp_path / "out/materials").glob("protocol-*.json")).read_text())["pages"]
    copy = next(one["copies"][0] for one in pages if one["look"]["file"] == "red.png")
    assert len(pages) == 5 and Image.open(tmp_path / "out" / copy).getpixel((0, 0)) == (255, 0, 0)

    (tmp_path / "red.png").write_bytes(picture("green"))
    amended = kit.publish(tmp_path / "study.yaml", amend=True)
    assert colour(*sources(Client().get(entry_path(amended)).content.decode())) == (0, 128, 0)
    assert colour(logo) == (255, 0, 0)


def test_pictures_are_previewed_checked_and_packed(database, settings, tmp_path):
    lab.isolate(settings, tmp_path)
    owner = lab.Researcher("owner")
    study = owner.draft()
    write(settings.STUDIES_FOLDER / "small")
    [preview] = sources(owner.get("editor", file="consent.md").content.decode())
    assert lab.body(owner.client.get(preview)) == picture("red")
    assert {owner.get("file", name).status_code for name in ("study.yaml", "../small/red.png")} == {404}
    protocol = owner.render()
    assert owner.read("review").count("Answer:") == 2
    with (tmp_path / "pack.zip").open("wb") as out:
        pack(protocol, out)
    drafts.delete(study)
    study = publish.launch(unpack(tmp_path / "pack.zip"))
    assert [Client().get(one).status_code for one in sources(kit.Person(study).start().stage["html"])] == [200, 200]
    default_storage.delete(film := frozen(study.protocol_id).page_panels["film.mp4"].file)
    assert [lost.file for lost in survey.inspect(survey.needed())] == [film]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"page": "a\n\nb\n![x](red.png)"}, "texts/page.md:4: there is no file texts/red.png"),
        ({"page": "![x][1]\n\n[1]: https://example.org/a.png"}, "page.md:1: https://example.org/a.png lies outside"),
        ({"page": "![x](file:///a.png)"}, "page.md:1: file:///a.png lies outside"),
        ({"page": "![x](../../a.png)"}, "page.md:1: ../a.png lies outside"),
        ({"page": "![x](../clips.csv)"}, "is no picture or video"),
        ({"page": "![x](../my blue (1).png)"}, "page.md:1: an address with spaces stands in brackets"),
        ({"page": "See\n{{example}}"}, "page.md:2: {{example}} is a paragraph of its own"),
        ({"files": {"consent.md": "May we?\n\n{{example}}"}}, "consent.md:3: nobody has a condition before consent"),
        ({"clips": kit.STUDY["clips"]}, "study.yaml:14: {{example}} needs a clip set named `example`"),
        ({"files": {"example.csv": "clip,file\ne,c0plain.mp4"}}, "c0plain.mp4 is among the items"),
        ({"files": {"example.csv": "clip,condition,file\ne,plain,red.png"}}, "no row for the condition 'saliency'"),
        ({"flow": [{"trials": kit.TRIALS | {"ask": "![x](gone.png)"}}]}, "study.yaml:18: there is no file gone.png"),
        ({"flow": [{"trials": kit.TRIALS | {"ask": "![](red.png)"}}]}, "what the picture shows"),
        (
            {"clips": kit.STUDY["clips"] | {"example": {"agent": "frozen-lake", "select": "starts", "count": 1}}},
            "here, since the next block has other clips",
        ),
        ({"page": f"![x]({'a' * 300}.png)"}, "cannot name a file"),
        ({"flow": FLOW[1:2], "clips": {}}, "{{example}} needs a block of trials to go by"),
    ],
)
def test_a_mistake_is_named_at_its_line(tmp_path, keys, message):
    with pytest.raises(InvalidStudy, match=re.escape(message)):
        load(write(tmp_path, **keys))


def test_a_protocol_without_its_pictures_stays_as_it_is_until_an_amendment(database, tmp_path):
    """As the first release froze it."""
    file = write(tmp_path, "![map](../red.png)", flow=FLOW[1:2], clips={})
    bundle = load(file)
    parts = {"source": bundle.source, "texts": bundle.texts, "agents": {}, "uploads": {}, "rejected": {}}
    study = Study.objects.create(slug="small")
    old = Protocol.objects.create(study=study, hash=publish.protocol_hash(bundle, {}, {}), **parts)
    study = publish.launch(publish.retry(old))
    assert "!<a" in kit.Person(study).start().stage["html"]
    assert len(sources(kit.Person(kit.publish(file, amend=True)).start().stage["html"])) == 1


def test_the_example_of_agents_and_puzzles_is_of_other_games_and_positions(tmp_path):
    keys = {"files": {"page.md": "{{example}}"}, "conditions": []}
    flow = [{"page": "page.md"}, {"trials": kit.TRIALS}]
    bundle = load(kit.write_study(tmp_path, flow=flow, clips={"main": {"agent": "pong", "seed": 4}}, **keys))
    main, example = (clips.selection(name, {}) for name, clips in bundle.with_examples.study.clips.items())
    assert example.count == 1 and example.game_seed(0) not in map(main.game_seed, range(main.episodes))

    keys["files"]["p.csv"] = "fen,move\n" + "\n".join(f"6k1/5ppp/8/8/8/8/8/R{n}K{6 - n} w - - 0 1,a1a8" for n in (3, 4))
    flow[1] = {"trials": {"task": "solve-puzzle", "clips": "main"}}
    bundle = load(kit.write_study(tmp_path, flow=flow, clips={"main": {"puzzles": "p.csv", "count": 1}}, **keys))
    whole = bundle.with_examples
    assert [whole.scenes(trials)[0].fen[19:23] for trials in whole.study.blocks] == ["R3K3", "R4K2"]
    with pytest.raises(InvalidStudy, match="needs a puzzle that no set takes"):
        load(kit.write_study(tmp_path, flow=flow, clips={"main": {"puzzles": "p.csv", "count": 2}}, **keys))


def test_a_link_that_is_unknown_or_withdrawn_gets_no_picture(database, tmp_path):
    person = kit.Person(kit.publish(write(tmp_path, "![map](../red.png)", flow=FLOW[1:2], clips={}))).start()
    [address] = sources(person.stage["html"])
    token = person.row.token
    assert [Client().get(one).status_code for one in (address, address.replace(token, token[::-1]))] == [200, 404]
    withdraw.withdraw(person.row)
    assert Client().get(address).status_code == 404


def test_an_example_does_not_take_the_name_of_another_set(tmp_path):
    clips = {name: {"agent": "pong", "count": 4} for name in ("main", "main-example")}
    flow = [{"page": "page.md"}, *({"trials": kit.TRIALS | {"clips": name}} for name in clips)]
    bundle = load(kit.write_study(tmp_path, 0, flow=flow, clips=clips, conditions=[], files={"page.md": "{{example}}"}))
    assert [one.count for one in bundle.with_examples.study.clips.values()] == [4, 4, 1]


def test_a_study_shows_at_most_500_files(tmp_path):
    page = "\n\n".join(f"![x]({number}.png)" for number in range(500))
    file = write(tmp_path, page, {f"texts/{number}.png": "x" for number in range(500)}, flow=FLOW[:2], clips={})
    with pytest.raises(InvalidStudy, match="show 501 files, and the limit is 500"):  # with the consent's logo
        load(file)
