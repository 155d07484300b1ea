"""A requests session whose headers and body reach no other server than the one that was named."""

from urllib.parse import urljoin, urlsplit

import requests


class SameOriginSession(requests.Session):
    """Follows a redirect only to the same scheme, host and port, and only if the method is kept.

    Any other redirect is returned as the response. A circle raises `requests.TooManyRedirects`.
    """

    def get_redirect_target(self, resp: requests.Response) -> str | None:
        target = super().get_redirect_target(resp)
        keeps_method = resp.status_code in (307, 308) or resp.request.method == "GET"
        if target and keeps_method and _origin(urljoin(resp.url, target)) == _origin(resp.url):
            return target
        return None

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """Keep the request's own Authorization, which requests would replace with an entry of ~/.netrc."""


def _origin(url: str) -> tuple[str, str | None, int]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
