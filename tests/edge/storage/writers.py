from edge.config.tables import Storage
from edge.storage.writer import StorageWriter


def writer_in(directory, problems=None):
    problems = [] if problems is None else problems
    return StorageWriter(Storage(directory), False, lambda problem, _: problems.append(problem))
