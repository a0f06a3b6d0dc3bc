import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="markovsite-tests-", ignore_cleanup_errors=True)
os.environ["MARKOVSITE_HOME"] = _home.name

from markovsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
