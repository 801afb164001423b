"""One delivery: the alert comes as input, and the last line of output says why it failed."""

import json
import sys

from cronwise.alerts.senders import Undelivered, notify, ping
from cronwise.core.model.alerts import Alert

if __name__ == "__main__":
    channel, url, facts = json.load(sys.stdin)
    try:
        (ping if channel == "ping" else notify)(url, Alert(*facts))
    except Undelivered as error:
        sys.exit(str(error))
