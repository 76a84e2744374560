"""HTTP to a network camera, and the login that HTTP and RTSP share."""
