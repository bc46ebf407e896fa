"""A stand-in for as much of Glance's API as it takes to find an image and patch it."""

import json
from urllib.parse import parse_qsl
from wsgiref.util import application_uri


class Glance:
    def __init__(self, *images):
        self.images = {image["id"]: image for image in images}

    def __call__(self, environ, start_response):
        body = self._answer(environ, environ["PATH_INFO"].strip("/").split("/"))
        start_response(
            "200 OK" if body else "404 Not Found", [("Content-Type", "application/json")]
        )
        return [json.dumps(body or {}).encode()]

    def _answer(self, environ, path):
        if path in ([""], ["v2"]):
            link = {"rel": "self", "href": f"{application_uri(environ)}v2/"}
            return {"versions": [{"id": "v2.15", "status": "CURRENT", "links": [link]}]}
        if path == ["v2", "images"]:
            query = dict(parse_qsl(environ["QUERY_STRING"])).items()
            return {"images": [image for image in self.images.values() if query <= image.items()]}
        image = self.images.get(path[-1])
        if image and environ["REQUEST_METHOD"] == "PATCH":
            for change in json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))):
                key = change["path"].removeprefix("/")
                assert key != "id"
                assert change["op"] == "add" or (change["op"] == "replace" and key in image)
                assert isinstance(change["value"], str)
                image[key] = change["value"]
        return image
