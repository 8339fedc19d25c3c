import re

from playwright.sync_api import expect

from studies.fieldwork.links import entry_path
from tests import kit
from tests.browser import acting
from tests.browser.test_templates import SCREENSHOTS

# All that the page holds in words, whether it shows now, later or to a screen reader.
WORDS = """() => {
    const attributes = [...document.querySelectorAll("body *")].flatMap((one) => [...one.attributes]);
    const said = attributes.map(({ name, value }) => {
        if (name === "data-said") return JSON.parse(value).join().replace(/[(].*?[)]/g, "");
        return /^(alt|aria-label)$/.test(name) || /^[A-Z][a-z]+/.test(value) && name !== "data-key" ? value : "";
    });
    return [document.body.textContent, ...said].join(" ");
}"""


def test_a_chinese_study_has_no_english_word(database, site, page, tmp_path):
    grid = {"name": "g", "ask": "问", "type": "likert", "statements": {"one": "一"}}
    flow = [
        {"consent": "consent.md"},
        {
            "trials": kit.TRIALS
            | {"confidence": True, "reason": True, "practice": True, "time_limit": 600, "replays": 2}
        },
        {"trials": {"task": "solve-puzzle", "clips": "chess", "feedback": True}},
        {"survey": {"questions": [grid, {"name": "s", "ask": "问", "type": "slider"}]}},
        {"survey": "demographics"},
    ]
    files = {"consent.md": "# 同意", "p.csv": "fen,move\n6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1,a1a8"}
    clips = kit.STUDY["clips"] | {"chess": {"puzzles": "p.csv", "count": 1}}
    keys = {"title": "研究", "language": "zh", "conditions": [], "clips": clips, "flow": flow}
    study, seen = kit.publish(kit.write_study(tmp_path, 2, files=files, **keys)), []
    page.goto(site + entry_path(study))
    seen.append(page.evaluate(WORDS))
    acting.agree(page, site + entry_path(study))
    code = acting.finish(page, look=lambda page: seen.append(page.evaluate(WORDS)))
    assert all(
        words in "".join(seen) for words in ("剩余 ", "还可重播 2 次", "您的着法：车从 a1 到 a2", "您的完成码是")
    )
    assert set(re.findall("[A-Za-z]{3,}", " ".join(seen))) - {"JavaScript"} == {code}  # which shows only for a moment


def test_from_right_to_left_the_scale_turns_and_left_stays_left(database, site, new_page, tmp_path):
    words = {"Next": "التالي", "left": "يسار", "right": "يمين", "How sure are you?": "ما مدى تأكدك؟"}
    files = {"w.yaml": "\n".join(f'"{ours}": {own}' for ours, own in words.items())}
    keys = {"language": "ar", "wording": "w.yaml", "flow": [{"trials": kit.TRIALS | {"confidence": True}}]}
    study, page = kit.publish(kit.write_study(tmp_path, 2, files=files, **keys)), new_page()
    acting.agree(page, site + entry_path(study))
    acting.unlocked(page)
    assert page.evaluate("[document.documentElement.lang, document.dir]") == ["ar", "rtl"]
    left, right, first, last = (
        page.get_by_role("radio", name=name).bounding_box()["x"] for name in ("يسار", "يمين", "Guessing", "Certain")
    )
    assert left < right and first > last
    for key in ("ArrowLeft", "2", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.get_by_label("Fairly sure")).to_be_checked()
    if SCREENSHOTS:
        page.screenshot(path=f"{SCREENSHOTS}/right-to-left.png")
