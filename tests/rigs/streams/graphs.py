"""Graphs for LangGraph's server. The model is a stand-in that streams fixed messages."""

from typing import TypedDict

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph


def say(text):
    return GenericFakeChatModel(messages=iter([AIMessage(text)])).invoke("Answer.")


def plan(state):
    call = {"id": "c1", "name": "search", "args": {"query": "ferry"}}
    return {"messages": [AIMessage("Let me look.", tool_calls=[call])]}


def search(state):
    return {"messages": [ToolMessage("One sailing at 10:00.", tool_call_id="c1")]}


def answer(state):
    message = say("The ferry sails at ten.")
    if state["messages"][0].content == "fail":
        raise RuntimeError("overloaded")
    return {"messages": [message]}


class State(TypedDict):
    question: str
    context: list
    answer: str


def retrieve(state):
    say("ferry timetable")  # a rewritten query, which the server streams too
    return {"context": ["One sailing at 10:00."]}


def generate(state):
    return {"answer": say("The ferry sails at ten.").content}


agent = StateGraph(MessagesState).add_sequence([plan, search, answer]).add_edge(START, "plan").compile()
chain = StateGraph(State).add_sequence([retrieve, generate]).add_edge(START, "retrieve").compile()
