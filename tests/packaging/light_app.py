"""An app that the tests run where only memfold-client is installed. It sends one event in each way."""

import asyncio
import importlib
import pkgutil
import sys
from pathlib import Path

import memfold
from memfold import AsyncClient, Client, Producer, read_events

user = sys.argv[1]

for module in pkgutil.walk_packages(memfold.__path__, "memfold."):
    if module.name != "memfold.langchain":
        importlib.import_module(module.name)

Path("diary.csv").write_text(f"user,time,text\n{user},3 March 2025,From a file.\n", encoding="utf-8")
with Client() as client:
    client.send(user, "Over HTTP.")
    client.send_many(read_events("diary.csv"))
with Producer() as producer:
    producer.send(user, "Through Redis.")


async def send():
    async with AsyncClient() as client:
        await client.send(user, "From asyncio.")


asyncio.run(send())
