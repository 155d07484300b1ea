"""The application under test: LangChain's splitter and BM25 retriever, and an extractive answer."""

import re
from pathlib import Path

from langchain_community.retrievers import BM25Retriever
from langchain_text_splitters import MarkdownTextSplitter

CHUNK_SIZE = 700
TOP_K = 4


def tokens(text):
    return re.findall(r"[a-z0-9]+", text.lower())


pages = sorted(Path(__file__).with_name("docs").glob("*.md"))
splitter = MarkdownTextSplitter(chunk_size=CHUNK_SIZE, chunk_overlap=0)
chunks = splitter.create_documents([page.read_text(encoding="utf-8") for page in pages])
retriever = BM25Retriever.from_documents(chunks, k=TOP_K, preprocess_func=tokens)


def answer(question):
    passages = [chunk.page_content for chunk in retriever.invoke(question)]
    weights = {token: retriever.vectorizer.idf.get(token, 0) for token in tokens(question)}
    paragraphs = [part for passage in passages for part in re.split(r"\n\n|\n(?=[*-] )", passage)]
    response = max(paragraphs, key=lambda part: sum(weights.get(one, 0) for one in sorted(set(tokens(part)))))
    return {"response": response, "retrieved_contexts": passages}
