"""Headless Chromium, kept off the network."""

import os
from contextlib import contextmanager

from selenium import webdriver

from tests.support.processes import need

_FLAGS = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"


@contextmanager
def chromium(width=1280, height=900):
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [
        *_FLAGS.split(),
        "disable-sync",
        f"window-size={width},{height}",
        *(["no-sandbox"] if as_root else []),
    ]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(need("chromedriver"))) as browser:
        yield browser
