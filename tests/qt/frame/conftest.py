from tests.sources.models.fixtures import hub, store  # noqa: F401
