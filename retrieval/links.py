"""Addresses, relative to the server, of what a result points to."""


def media_url(video_id: str, start: float | None = None, end: float | None = None) -> str:
    """With times, a W3C media fragment: a browser plays just that stretch."""
    url = f"/v1/videos/{video_id}/media"
    if start is None or end is None:
        return url
    return f"{url}#t={_seconds(start)}" + (f",{_seconds(end)}" if end > start else "")


def playlist_url(video_id: str) -> str:
    return f"/v1/videos/{video_id}/stream.m3u8"


def document_url(document_id: str) -> str:
    return f"/v1/documents/{document_id}"


def _seconds(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").removesuffix(".")
