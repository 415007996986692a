"""Extraction by a language model at an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, ValidationError

from graph.errors import OceanError, Unavailable
from graph.extraction import prompt
from graph.extraction.artifacts import artifacts
from graph.extraction.records import Extraction, Turn, merge

if TYPE_CHECKING:
    from openai import APIConnectionError, APIStatusError, AsyncOpenAI

_CONNECT_SECONDS = 10
_SMALLEST_PART_BYTES = 500


class ModelUnreachable(Unavailable):
    """Nothing answers at the endpoint. The model was never asked, so waiting costs no try."""


class ModelFailed(OceanError):
    """The model was asked and gave no usable answer. Another try may succeed."""

    code = "UNAVAILABLE"

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _PartTooLong(ModelFailed):
    pass


# The SDK does not validate replies, and a wrong URL can answer 200 with anything.
class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class LanguageModel:
    url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    # Some servers cut a longer prompt without saying so, hence the modest default.
    context_tokens: int = 4096
    timeout_seconds: float = 120

    async def extract(self, turns: Sequence[Turn], context: Sequence[Turn] = ()) -> Extraction:
        """Like the built-in `extract`. Raises `ModelUnreachable` or `ModelFailed`."""
        import openai  # Slow to import, and most installations never need it.

        async with openai.AsyncOpenAI(
            base_url=self.url,
            # Without a key here, the SDK would send OPENAI_API_KEY to whatever `url` is.
            api_key=self.api_key or "none",
            timeout=openai.Timeout(self.timeout_seconds, connect=_CONNECT_SECONDS),
            max_retries=0,
        ) as client:
            pieces = [prompt.Piece.whole(turn) for turn in turns]
            before = [prompt.Piece.whole(turn) for turn in context]
            size = max(prompt.room(self.context_tokens), _SMALLEST_PART_BYTES)
            found = await self._read(client, pieces, before, size)
        return merge([found, Extraction(artifacts=artifacts(turns))])

    async def _read(
        self,
        client: AsyncOpenAI,
        pieces: Sequence[prompt.Piece],
        before: Sequence[prompt.Piece],
        size: int,
    ) -> Extraction:
        found = []
        for part in prompt.split(pieces, before, size):
            try:
                found.append(part.extraction(await self._ask(client, part)))
            except _PartTooLong:
                if size // 2 < _SMALLEST_PART_BYTES:
                    raise
                found.append(await self._read(client, part.pieces, part.before, size // 2))
        return merge(found)

    async def _ask(self, client: AsyncOpenAI, part: prompt.Part) -> prompt.Answer:
        import openai

        try:
            response = await client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": prompt.INSTRUCTIONS},
                    {"role": "user", "content": part.as_json()},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {
                        "name": "extraction",
                        "strict": True,
                        "schema": prompt.Answer.model_json_schema(),
                    },
                },
            )
        except openai.APIConnectionError as error:
            raise self._connection_failure(error) from error
        except openai.APIStatusError as error:
            raise self._status_failure(error) from error
        try:
            choice = _Completion.model_validate_json(response.content).choices[0]
            if choice.message.refusal or choice.finish_reason == "content_filter":
                raise ModelFailed(f"{self.model} refused to read the run. Try another model.")
            if choice.finish_reason == "length":
                raise _PartTooLong(f"{self.model} ran out of room to answer. Raise its context.")
            return prompt.Answer.model_validate_json(choice.message.content or "")
        except ValidationError as error:
            # The error's own text would copy the run's words into the job's record.
            fault = error.errors()[0]["type"]
            raise ModelFailed(
                f"{self.model} did not answer with the JSON asked for ({fault})."
                " Use a model and endpoint that support structured output."
            ) from None

    def _connection_failure(self, error: APIConnectionError) -> OceanError:
        import httpx2

        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            return ModelUnreachable("Cannot reach the language model. Start it, or check its URL.")
        if isinstance(error.__cause__, httpx2.TimeoutException):
            return ModelFailed(
                f"{self.model} timed out after {self.timeout_seconds:g} seconds. Allow it longer."
            )
        return ModelFailed(f"The connection to {self.model} broke. Check its URL and its log.")

    def _status_failure(self, error: APIStatusError) -> ModelFailed:
        status = error.status_code
        if status == 429:
            wait = error.response.headers.get("retry-after", "")
            return ModelFailed(
                f"{self.model} is over its rate limit or quota.",
                retry_after=float(wait) if wait.isdecimal() else None,
            )
        if status == 413 or (status == 400 and "context" in error.message.lower()):
            return _PartTooLong(f"The context of {self.model} is too small. Raise it.")
        advice = {401: "Check the API key.", 404: "Check the URL and the model's name."}
        return ModelFailed(
            f"The endpoint of {self.model} answered HTTP {status}. "
            + advice.get(status, "Its log may say why.")
        )
