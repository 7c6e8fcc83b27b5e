"""Reads pages and follows their links."""

from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin


class Html(HTMLParser):
    """A page as a browser reads it."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("href", "src", "action", "data-pulse")]

    def handle_data(self, data):
        self.text += data


def crawl(client, start):
    """The answer at every address that links lead to."""
    answers, waiting = {}, [start]
    while waiting:
        url = waiting.pop()
        if url not in answers:
            answer = answers[url] = client.get(url)
            if answer.headers["content-type"].startswith("text/html"):
                waiting += [urldefrag(urljoin(url, link)).url for link in Html(answer.text).links]
    return answers
