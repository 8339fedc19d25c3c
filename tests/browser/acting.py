"""What a participant does in a browser."""

PLACE = ("position", "attempt", "kind")


def agree(page, link):
    page.goto(link)
    page.locator("#agree").click()
    page.wait_for_selector("#stage[data-position]")


def position(page):
    return int(page.locator("#stage[data-position]").get_attribute("data-position"))


def unlocked(page):
    page.wait_for_selector(".answers:enabled", state="attached")


def moves_made(page):
    return int(page.wait_for_selector(".game[data-number]").get_attribute("data-number"))


def move(page, key):
    made = moves_made(page)
    page.keyboard.press(key)
    page.wait_for_selector(f".game[data-number='{made + 1}']")


def play(page):
    """Heads down and to the right until the game is over, which on the lake is soon."""
    moves_made(page)
    while not page.locator(".game.over").count():
        move(page, ("ArrowDown", "ArrowRight")[moves_made(page) % 2])


def choose(page, choice=0):
    """Fills in a trial without sending it."""
    unlocked(page)
    if page.locator(".answers:enabled .press").count():
        if choice:
            page.keyboard.press("Space")
        page.wait_for_selector(".press.over")
    elif page.locator(".answers:enabled .game").count():
        play(page)
    elif page.locator(".answers:enabled .move").count():
        move = page.locator(".move").get_attribute("data-moves").split()[choice]
        page.locator(f"[data-square={move[:2]}]").click()
        page.locator(f"[data-square={move[2:4]}]").click()
        if move[4] != ":":
            page.locator(f".promotion [value={move[4]}]").click()
    elif sliders := page.locator(".answers:enabled .amounts input").all():
        for slider in sliders:
            slider.press("End" if choice else "Home")
    elif page.locator(".answers:enabled [data-field=choice]").count():
        page.locator("[name=choice]").nth(choice).click()
    if page.locator("[name=confidence]:enabled").count():
        page.locator("[name=confidence]").nth(3).click()
    if page.locator("[name=reason]:enabled").count():
        page.locator("[name=reason]").fill("It looked that way.")


def fill_survey(page):
    """Gives every question its first option, or some plain answer."""
    written = "#stage [data-field^=q]:enabled"
    boxes = page.locator(f"{written} :is([type=radio], [type=checkbox])")
    for name in dict.fromkeys(boxes.evaluate_all("all => all.map(box => box.name)")):
        page.locator(f"[name={name}]:enabled").first.check()
    for field in page.locator(f"{written} [type=text]").all():
        field.fill("30")
    for field in page.locator(f"{written} [type=range]").all():
        field.press("End")
    for field in page.locator(f"{written} textarea").all():
        field.fill("Nothing to add.")


def part(page, choice=0, look=lambda page: None):
    """Finishes one part of a trial."""
    here = "".join(f"[data-{key}='{page.locator('#stage').get_attribute(f'data-{key}')}']" for key in PLACE)
    choose(page, choice)
    fill_survey(page)
    look(page)
    page.locator(".next").click()
    page.wait_for_selector(f"#stage:not({here})")


def step(page, choice=0, look=lambda page: None):
    """Finishes the current stage, in all its parts. `look` is called with each view of it."""
    here = position(page)
    if page.locator("#stage").get_attribute("data-kind") != "trials":
        fill_survey(page)
        look(page)
        page.locator("#stage .primary").click()
        page.wait_for_selector(f"#stage:not([data-position='{here}']), #stage[data-kind=end]")
    while position(page) == here and page.locator("#stage").get_attribute("data-kind") == "trials":
        part(page, choice, look)


def finish(page, choice=0, look=lambda page: None):
    """Goes through all that is left, and returns the code."""
    while page.locator("#stage").get_attribute("data-kind") != "end":
        step(page, choice, look)
    look(page)
    return page.locator("#code").inner_text()
