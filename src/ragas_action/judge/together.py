from ragas_action.judge.tasks import gather_all

together = gather_all
