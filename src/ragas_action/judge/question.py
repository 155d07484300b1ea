from ragas_action.judge.request import ChatClient, EmbeddingClient, JudgeReply, JudgeRequest, cached_replies

Asks, Embeds, Question, Reply = ChatClient, EmbeddingClient, JudgeRequest, JudgeReply
__all__ = ["cached_replies"]
