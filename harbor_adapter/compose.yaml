# Over Harbor's own. Its keep-alive process ignores SIGTERM, which would cost every trial ten seconds.
services:
  main:
    stop_signal: SIGKILL
    stop_grace_period: 0s
