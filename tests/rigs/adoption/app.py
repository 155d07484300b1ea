"""A LlamaIndex application that answers from the files in docs/, as settings.json says."""

import json
from pathlib import Path

from llama_index.core import Document, PromptTemplate, Settings, VectorStoreIndex
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.embeddings.openai import OpenAIEmbedding
from llama_index.llms.openai import OpenAI

settings = json.loads(Path("settings.json").read_text())
Settings.tokenizer = str.split  # the default one is downloaded
Settings.llm, Settings.embed_model = OpenAI(model=settings["model"]), OpenAIEmbedding()

documents = [Document(id_=path.name, text=path.read_text()) for path in sorted(Path("docs").iterdir())]
splitter = TokenTextSplitter(
    chunk_size=settings["chunk_size"],
    chunk_overlap=0,
    tokenizer=str.split,
    id_func=lambda number, document: f"{document.id_}-{number}",  # ids break ties, and are random by default
)
index = VectorStoreIndex(splitter.get_nodes_from_documents(documents))
retriever = index.as_retriever(similarity_top_k=3)
prompt = PromptTemplate("{instructions}\n{sources}\nQuestion: {question}")


def answer(question):
    passages = [found.text for found in retriever.retrieve(question)]
    if settings["best_last"]:
        passages.reverse()
    sources = "\n".join(f"[{number}] {text}" for number, text in enumerate(passages, 1))
    response = Settings.llm.predict(
        prompt, instructions=settings["instructions"], sources=sources, question=question
    )
    return {"response": response, "retrieved_contexts": passages}
