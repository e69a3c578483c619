"""Lists the formats of model APIs and chat front ends. They are tried before a record is opened as a plain wrapper."""

from memfold.files.formats import (
    ai_sdk,
    anthropic,
    api_log,
    bedrock,
    gemini,
    librechat,
    open_webui,
    openai_responses,
    sillytavern,
)

API_FORMATS = api_log, ai_sdk, gemini, openai_responses, bedrock, anthropic
APP_FORMATS = librechat, open_webui, sillytavern, *API_FORMATS
