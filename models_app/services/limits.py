"""How much work the site takes on. docs/limits.md lists these with the limits on files."""

from models_app.intake.limits import Limit

JOB_SECONDS = Limit("MARKOVSITE_MAX_JOB_SECONDS", 3_600, "seconds")
JOB_BYTES = Limit("MARKOVSITE_MAX_JOB_BYTES", 8_000_000_000, "bytes of memory")
JOBS_WAITING = Limit("MARKOVSITE_MAX_JOBS_WAITING", 100, "unfinished jobs for one user")
MODEL_UPLOAD_BYTES = Limit("MARKOVSITE_MAX_MODEL_UPLOAD_BYTES", 200_000_000, "bytes")
CACHE_BYTES = Limit("MARKOVSITE_CACHE_BYTES", 1_000_000_000, "bytes")
LINK_RATE = Limit("MARKOVSITE_LINK_QUESTIONS_A_MINUTE", 120, "questions a minute")
RESULT_DAYS = Limit("MARKOVSITE_RESULT_DAYS", 30, "days")
