"""GStreamer's RTSP server on loopback, for a Python that has its bindings. It prints its port.

Usage: rtsp_server_main.py h264|h265 digest|basic|none USERNAME PASSWORD
"""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

ENCODERS = {"h264": "x264enc", "h265": "x265enc"}


def main(codec, scheme, username, password):
    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        "( videotestsrc is-live=true pattern=smpte100 "
        "! video/x-raw,format=I420,width=448,height=256,framerate=10/1 "
        f"! {ENCODERS[codec]} speed-preset=ultrafast tune=zerolatency key-int-max=20 "
        f"! rtp{codec}pay name=pay0 pt=96 )"
    )
    factory.set_shared(True)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    if scheme != "none":
        token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
        token.set_string("media.factory.role", "viewer")
        auth.set_supported_methods(getattr(GstRtsp.RTSPAuthMethod, scheme.upper()))
        auth.add_digest(username, password, token)
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic(username, password), token)
        server.set_auth(auth)
        rights = "viewer,media.factory.access=true,media.factory.construct=true"
        factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
    server.get_mount_points().add_factory("/live", factory)
    server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(*sys.argv[1:])
