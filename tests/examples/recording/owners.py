"""Scripted owners, who do each job once in an application's own pages, and writes also once wrongly.

Each takes a Playwright page that shows the site's home page, and then only types and clicks.
"""

PASSWORD, WRONG_PASSWORD = "quince-ladder-58", "plum-stairs-wrong"


async def follow(locator):
    """Clicks, and waits for the page that this opens."""
    async with locator.page.expect_navigation():
        await locator.click()


async def search(box, words):
    await box.fill(words)
    async with box.page.expect_navigation():
        await box.press("Enter")


async def gitea(page):
    await follow(page.get_by_role("link", name="Sign In"))
    for password in (WRONG_PASSWORD, PASSWORD):
        await page.get_by_label("Username or Email Address").fill("mira")
        await page.get_by_label("Password", exact=True).fill(password)
        await follow(page.get_by_role("button", name="Sign In", exact=True))

    await follow(page.get_by_role("link", name="mira/workshop", exact=True).first)
    issues = page.locator(".secondary-nav").get_by_role("link", name="Issues")
    await follow(issues)
    await search(page.locator(".issue-list-search [name=q]"), "brake")
    await follow(page.get_by_role("link", name="Order brake pads"))

    await follow(issues)
    await follow(page.get_by_role("link", name="New Issue"))
    title, create = page.get_by_placeholder("Title"), page.get_by_role("button", name="Create Issue")
    await title.fill(" ")
    await page.get_by_placeholder("Leave a comment").fill("One foot is loose.")
    await create.click()
    await page.get_by_text("cannot be empty").wait_for()
    await title.fill("The stand wobbles")
    await follow(create)

    form = page.locator("#comment-form")
    await form.get_by_placeholder("Leave a comment").fill("A wedge of cork holds it.")
    await form.get_by_role("button", name="Comment", exact=True).click()
    await page.locator(".render-content").get_by_text("A wedge of cork").wait_for()
    await page.wait_for_load_state()
    await form.get_by_role("button", name="Close Issue").click()
    await page.get_by_text("closed this issue").wait_for()
    await page.wait_for_load_state()


async def dokuwiki(page):
    await search(page.locator("#qsearch__in"), "cargo")
    await follow(page.locator(".search_fullpage_result").get_by_role("link", name="tyres"))

    await follow(page.get_by_role("link", name="Log In"))
    for password in (WRONG_PASSWORD, PASSWORD):
        await page.get_by_label("Username").fill("mira")
        await page.get_by_label("Password").fill(password)
        await follow(page.get_by_role("button", name="Log In"))

    text, save = page.locator("#wiki__text"), page.get_by_role("button", name="Save")
    await follow(page.get_by_role("link", name="Edit this page"))
    before = await text.input_value()
    for line in ("This is just my profile page.", "Check the valves monthly. See [[spokes]]."):
        await text.fill(f"{before}\n\n{line}")  # the first is on DokuWiki's list of spam
        await page.get_by_label("Edit summary").fill("Mention the valves")
        await follow(save)

    await follow(page.get_by_role("link", name="spokes"))
    await follow(page.get_by_role("link", name="Create this page"))
    await text.fill("====== Spokes ======\n\nSpare ones hang behind the door.")
    await page.get_by_label("Edit summary").fill("Start a page")
    await follow(save)


async def wordpress(page):
    await search(page.get_by_role("searchbox").first, "cargo")
    await follow(page.locator("main").get_by_role("link", name="Tyres", exact=True))

    send = page.get_by_role("button", name="Post Comment")
    await page.locator("#comment").fill("Is that also right in winter?")
    await follow(send)
    await page.go_back()
    await page.locator("#comment").fill("Is that also right in winter?")
    await page.locator("#author").fill("Benedikt")
    await page.locator("#email").fill("benedikt@example.com")
    await follow(send)

    await page.goto(await page.evaluate("location.origin") + "/wp-login.php")
    for password in (WRONG_PASSWORD, PASSWORD):
        await page.locator("input:focus").wait_for()  # a timer moves the focus, and may clear the password
        await page.get_by_label("Username or Email Address").fill("mira")
        await page.get_by_label("Password", exact=True).fill(password)
        await follow(page.get_by_role("button", name="Log In"))

    draft = page.locator("#dashboard_quick_press")
    await draft.get_by_label("Title").fill("Spring ride")
    await draft.get_by_label("Content").fill("We meet at the old mill.")
    await draft.get_by_role("button", name="Save Draft").click()
    await draft.get_by_role("link", name="Spring ride").wait_for()

    await follow(page.locator("#menu-posts > a"))
    await follow(page.locator("a.row-title", has_text="Tyres"))
    await page.get_by_role("button", name="Close dialog").click()
    await page.get_by_role("textbox", name="Add title").fill("Tyres and tubes")
    await page.get_by_role("document", name="Paragraph block").fill("Patches are in the red drawer.")
    await page.get_by_role("button", name="Update", exact=True).click()
    await page.locator(".components-snackbar").get_by_text("Post updated.").wait_for()


async def node_red(page):
    for password in (WRONG_PASSWORD, PASSWORD):
        await page.get_by_label("Username").fill("mira")
        await page.get_by_label("Password").fill(password)
        async with page.expect_response("**/auth/token"):
            await page.get_by_role("button", name="Login").click()

    await page.locator("#red-ui-loading-progress").wait_for(state="hidden")
    await page.locator("g#hours").dblclick()
    await page.locator("#node-input-name").fill("Opening times")
    await page.get_by_role("button", name="Done").click()
    await page.locator("#red-ui-header-button-deploy:not(.disabled)").click()
    await page.get_by_text("Successfully deployed").first.wait_for()
