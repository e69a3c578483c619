"""Messages for an OpenAI-style chat API, with the memory in them."""

from pydantic import BaseModel, Field

from memfold_schemas.events import Name, Text
from memfold_schemas.notes import Budget
from memfold_schemas.requests import RequestBody


class MessagesRequest(RequestBody):
    text: Text = Field(description="The user's new turn. It is the last message, and the query for recall.")
    system: Text | None = Field(default=None, description="The app's own instructions.")
    budget: Budget | None = Field(default=None, description="Tokens for all messages; by default a context's.")
    conversation: Name | None = Field(default=None, description="The conversation that the recent turns come from.")
    recent: int = Field(default=10, ge=0, le=200, description="At most this many earlier turns stay whole messages.")


class Messages(BaseModel):
    messages: list[dict[str, str]] = Field(description="Each has `role` and `content`.")
    tokens: int = Field(description="The messages' tokens, plus five for each message for the chat template.")
