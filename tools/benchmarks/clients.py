"""The other clients of the throughput benchmark. Each sends every prompt of a file once.

usage: python clients.py threads|asyncio|inspect URL ITEMS_FILE CONCURRENCY LOG_FOLDER
"""

import json
import sys


def bodies(prompts):
    return iter(
        [{"model": "scripted", "messages": [{"role": "user", "content": each}], "temperature": 0} for each in prompts]
    )


def threads(url, prompts, concurrency, folder):
    from concurrent.futures import ThreadPoolExecutor

    import httpx

    work, tls = bodies(prompts), httpx.create_ssl_context()

    def worker(_):
        with httpx.Client(verify=tls, trust_env=False, timeout=60) as client:
            for body in work:
                client.post(f"{url}/chat/completions", json=body).raise_for_status().json()

    with ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(worker, range(concurrency)))


def coroutines(url, prompts, concurrency, folder):
    import asyncio

    import httpx

    work, tls = bodies(prompts), httpx.create_ssl_context()

    async def worker():
        async with httpx.AsyncClient(verify=tls, trust_env=False, timeout=60) as client:
            for body in work:
                (await client.post(f"{url}/chat/completions", json=body)).raise_for_status().json()

    async def everyone():
        await asyncio.gather(*(worker() for _ in range(concurrency)))

    asyncio.run(everyone())


def inspect(url, prompts, concurrency, folder):
    import inspect_ai
    from inspect_ai.dataset import Sample

    (log,) = inspect_ai.eval(
        inspect_ai.Task(dataset=[Sample(input=each) for each in prompts]),
        model="openai-api/local/scripted",
        model_base_url=url,
        model_args={"api_key": "none"},
        temperature=0,
        max_connections=concurrency,
        display="none",
        log_dir=folder,
        log_realtime=False,  # its quickest setting that still keeps a log
    )
    if log.status != "success":
        sys.exit(str(log.error))


if __name__ == "__main__":
    name, base_url, path, workers, logs = sys.argv[1:]
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        texts = [json.loads(line)["prompt"] for line in file]
    {"threads": threads, "asyncio": coroutines, "inspect": inspect}[name](base_url, texts, int(workers), logs)
