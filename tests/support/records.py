"""A record on disk, written from the core on a bench as the daemon would write it."""

from edge.core.payloads import Message
from edge.service.change_log import ChangeLog
from edge.storage.record_writer import RecordWriter
from tests.support.bench import Bench


class RecordingBench(Bench):
    """Call `flush` before reading `record`."""

    writer = None

    def keep(self, outputs):
        if self.writer is None:
            self.writer = RecordWriter(self.config.storage.directory, self.config.storage, view_count=1)
            self.changes = ChangeLog(self.writer, lambda change: None)
            self.record = self.writer.reader
            self.changes.note(self.time(), "service", "", "started")
        outputs = list(outputs)
        for output in outputs:
            if isinstance(output, Message):
                self.writer.add_message(output)
                self.changes.read(output)
            else:
                self.flush()
        super().keep(outputs)

    def flush(self):
        self.writer.hand_over()
        self.writer.flush()
