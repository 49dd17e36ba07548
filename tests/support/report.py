"""What `report.html` carries for its scripts."""

import base64
import json
import re
import zlib


def trials_in(page):
    packed = base64.b64decode(re.search(r'id="trials">([^<]*)<', page)[1])
    *trials, _ = map(json.loads, zlib.decompress(packed).splitlines())
    return {trial["id"]: trial for trial in trials}
