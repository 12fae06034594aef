"""One short visit, as the HAR files of several browsers."""

import base64
import json
import zipfile

ORIGIN = "http://shop.test"
FORM = "application/x-www-form-urlencoded"
SESSION = "8f3a9c27d1e64b05"
PAGE = """<!doctype html><h1>Café</h1><form method="post" action="/notes">
<input type="hidden" name="token" value="k9Qz71LmA0pXw2Rt">
<input name="title"><button>Add note</button></form>"""


def pairs(mapping):
    return [{"name": name, "value": value} for name, value in mapping.items()]


def entry(second, method, address, *, kind="document", status=200, text="", sent=None, location=None):
    media_type = {"document": "text/html; charset=utf-8", "script": "text/javascript"}.get(
        kind, "application/json"
    )
    headers = {"User-Agent": "Browser", "Cookie": f"session={SESSION}", "Referer": f"{ORIGIN}/"}
    headers["Sec-Fetch-Dest"] = "empty" if kind == "fetch" else kind
    request = {"method": method, "url": address if "://" in address else ORIGIN + address}
    if sent:
        headers["Content-Type"] = FORM if kind == "document" else "application/json"
        request["postData"] = {"mimeType": headers["Content-Type"], "text": sent}
    received = {"Content-Type": media_type} | ({"Location": location} if location else {})
    content = {"mimeType": media_type, "size": len(text), "text": text}
    return {
        "startedDateTime": f"2030-01-02T03:04:{second:02}.000Z",
        "_resourceType": kind,
        "request": request | {"headers": pairs(headers)},
        "response": {"status": status, "headers": pairs(received), "content": content},
    }


def visit():
    form = "token=k9Qz71LmA0pXw2Rt&title=Th%C3%A9+%26+milk"
    return [
        entry(1, "GET", "/", text=PAGE),
        entry(2, "GET", "/app.js", kind="script", text="run()"),
        entry(3, "POST", "https://stats.test/collect", kind="fetch", sent="{}", text="{}"),
        entry(4, "POST", "/notes", status=303, sent=form, location="/notes/7"),
        entry(5, "GET", "/notes/7", text="<h1>Thé &amp; milk</h1>"),
        entry(6, "POST", "/api/labels", kind="fetch", sent='{"name": "Soon"}', text='{"id": 4}'),
    ]


def har_text(entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, ensure_ascii=False)


def save(path, entries, encoding="utf-8"):
    path.write_text(har_text(entries), encoding)
    return path


def as_firefox(path, entries):
    """It names no resource type, and writes local times."""
    for each in entries:
        del each["_resourceType"]
        each["startedDateTime"] = each["startedDateTime"].replace("T03", "T05").replace("Z", "+02:00")
    return save(path, entries[::-1])


def as_safari(path, entries, method="GET"):
    """A form and its redirect are one entry."""
    form = entries.pop(3)
    entries[3]["request"] |= {"postData": form["request"]["postData"], "method": method}
    for each in entries:
        del each["_resourceType"]
    return save(path, entries)


def as_older_safari(path, entries):
    return as_safari(path, entries, "POST")


def over_http_2(path, entries):
    for each in entries:
        request = each["request"]
        request["headers"] = [{"name": ":method", "value": request["method"]}] + [
            {"name": header["name"].lower(), "value": header["value"]} for header in request["headers"]
        ]
    return save(path, entries)


def with_base64(path, entries):
    for content in (each["response"]["content"] for each in entries):
        content |= {"text": base64.b64encode(content["text"].encode()).decode(), "encoding": "base64"}
    return save(path, entries)


def with_decoded_params(path, entries, title="Thé & milk"):
    params = pairs({"token": "k9Qz71LmA0pXw2Rt", "title": title})
    entries[3]["request"]["postData"] = {"mimeType": FORM, "params": params}
    return save(path, entries)


def with_encoded_params(path, entries):
    return with_decoded_params(path, entries, "Th%C3%A9+%26+milk")


def with_byte_order_mark(path, entries):
    return save(path, entries, "utf-8-sig")


def _attached(entries):
    holders = [each["response"]["content"] for each in entries]
    holders += [each["request"]["postData"] for each in entries if "postData" in each["request"]]
    for number, holder in enumerate(holders):
        holder["_file"] = f"{number}.dat"
        yield holder["_file"], holder.pop("text")


def as_playwright_folder(path, entries):
    for name, text in _attached(entries):
        path.with_name(name).write_text(text, "utf-8")
    return save(path, entries)


def as_playwright_zip(path, entries):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in _attached(entries):
            archive.writestr(name, text)
        archive.writestr("har.har", har_text(entries))
    return path.with_suffix(".zip")
