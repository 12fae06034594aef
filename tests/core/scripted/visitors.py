"""One interface to a tab in Chromium and to ToolClient."""


class InBrowser:
    def __init__(self, tab):
        self.tab, self.call, self.goto = tab, tab.call, tab.goto

    def names(self):
        return set(self.tab.tools())

    def stored(self, key):
        return self.tab.js("key => localStorage.getItem(key)", key)

    def store(self, area, key, text):
        self.tab.js(f"([key, text]) => {area}Storage.setItem(key, text)", [key, text])


class InProcess:
    def __init__(self, client):
        self.client, self.call, self.stored = client, client.call, client.local_storage.get

    def names(self):
        return {tool["name"] for tool in self.client.tools()}

    def goto(self, path):
        self.client.page = path

    def store(self, area, key, text):
        getattr(self.client, f"{area}_storage")[key] = text
