"""A video's picture and sound: the file, one frame, and a stream for browsers that can't play the file."""

import io
import mimetypes
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import FileResponse
from pydantic import Field

from core.limits import MAX_VIDEO_SECONDS
from core.records import Record
from retrieval.links import media_url, playlist_url
from services.api.dependencies import App, Reference

router = APIRouter()

PLAYLIST_TYPE, PIECE_TYPE = "application/vnd.apple.mpegurl", "video/mp2t"


class Playback(Record):
    file: str | None = Field(description="The file as it is; null unless every current browser plays it.")
    stream: str = Field(description="An HLS playlist, for any video.")


@router.get("/{video}/media", response_class=FileResponse, responses={200: {"content": {"video/*": {}}}})
def play_video(app: App, video: Reference) -> FileResponse:
    """The video file, with range requests. Add `#t=START,END` to play a stretch in a browser."""
    path = app.stores.library.pixels(app.stores.find_video(video))
    media_type = mimetypes.guess_type(f"video{path.suffix}")[0] or "application/octet-stream"
    return FileResponse(path, media_type=media_type, headers={"X-Content-Type-Options": "nosniff"})


@router.get("/{video}/playback")
def get_playback(app: App, video: Reference) -> Playback:
    """The addresses from which a browser can play the video."""
    from store.streaming import plays_in_browsers

    found = app.stores.find_video(video)
    plays = plays_in_browsers(app.stores.library.pixels(found))
    return Playback(file=media_url(found.id) if plays else None, stream=playlist_url(found.id))


@router.get(
    "/{video}/stream.m3u8", response_class=Response, responses={200: {"content": {PLAYLIST_TYPE: {}}}}
)
def get_playlist(app: App, video: Reference) -> Response:
    """The video as HLS, in H.264 and AAC at up to 720p, whatever its own format."""
    from store.streaming import playlist

    found = app.stores.find_video(video)
    app.stores.library.pixels(found)  # A video without its file is refused here, and not piece by piece.
    return Response(playlist(found.duration_seconds), media_type=PLAYLIST_TYPE)


@router.get(
    "/{video}/stream/{number}.ts", response_class=Response, responses={200: {"content": {PIECE_TYPE: {}}}}
)
def get_piece(
    app: App, video: Reference, number: Annotated[int, Path(ge=0, le=MAX_VIDEO_SECONDS)]
) -> Response:
    """One piece of the playlist, converted on request."""
    from store.streaming import piece

    found = app.stores.find_video(video)
    return Response(
        piece(app.stores.library.pixels(found), found.duration_seconds, number), media_type=PIECE_TYPE
    )


@router.get("/{video}/frame", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}})
def get_frame(
    app: App,
    video: Reference,
    time: Annotated[float, Query(ge=0, le=MAX_VIDEO_SECONDS, description="Seconds.")] = 0,
    size: Annotated[int, Query(ge=16, le=2160, description="The most pixels on the shorter side.")] = 360,
) -> Response:
    """The frame on show at a time, upright, as a JPEG."""
    from store.media import frame_at

    found, jpeg = app.stores.find_video(video), io.BytesIO()
    frame_at(app.stores.library.pixels(found), time, size).save(jpeg, "JPEG", quality=85)
    # An id stands for one content; a name may come to mean another video.
    kept = "private, max-age=3600" if video == found.id else "no-cache"
    return Response(jpeg.getvalue(), media_type="image/jpeg", headers={"Cache-Control": kept})
