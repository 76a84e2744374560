"""All the sensors on one port: bytes in, readings out, and no I/O."""

from collections.abc import Sequence

from firmware_io.errors import DeviceError
from firmware_io.instruments.drivers import DRIVERS
from firmware_io.instruments.framing import Framer, excerpt
from firmware_io.instruments.instrument import FrameError
from firmware_io.readings import Reading, Rejected
from firmware_io.serial.settings import SensorSettings

Outcome = tuple[str, Reading | Rejected]

_STALL_S = 5


def check_sharing(sensors: Sequence[SensorSettings]) -> None:
    """Refuse sensors that cannot be told apart on one port, or that need it set in different ways."""
    for index, sensor in enumerate(sensors):
        for other in sensors[:index]:
            both = f"sensors {other.name!r} and {sensor.name!r} share a port"
            if sensor.line_settings != other.line_settings:
                raise DeviceError(f"{both}: give them the same baud and line_format")
            if sensor.driver == other.driver:
                addresses = {DRIVERS[each.driver].build(each).address for each in (sensor, other)}
                if len(addresses - {None}) < 2:
                    raise DeviceError(f"{both}: give each its own address")


class _Sensor:
    def __init__(self, settings: SensorSettings) -> None:
        self.name = settings.name
        self.settings = settings
        self.instrument = DRIVERS[settings.driver].build(settings)
        self.last_rejected: Rejected | None = None
        self.bytes_at_last_reading = 0
        self._frame_length: int | None = None
        self._is_one_unit = settings.measures_visibility and settings.address is None
        self._recent: list[bytes | None] = []
        self._own: bytes | None = None

    def read(self, frame: bytes, address: bytes | None, stalled: bool) -> Reading | Rejected:
        # The head of one frame and the tail of a later one can make a well-formed, far higher number.
        if stalled and self.instrument.can_be_spliced and self._frame_length not in (None, len(frame)):
            return Rejected("cut", f"a frame broke off and went on later: {excerpt(frame)}")
        try:
            reading = self.instrument.decode(frame)
        except FrameError as error:
            return Rejected(error.reason, f"{error}: {excerpt(frame)}")
        for name in ("mor_1min_m", "mor_10min_m"):
            if not 0 <= (reading.values.get(name) or 0) <= self.instrument.farthest_m:
                return Rejected(
                    "garbled", f"the visibility is beyond the instrument's range: {excerpt(frame)}"
                )
        if self._is_one_unit and self._is_second_unit(address):
            return Rejected("address", "several units answer on this port; give the sensor its address")
        self._frame_length = len(frame)
        return reading

    def _is_second_unit(self, address: bytes | None) -> bool:
        """A replaced unit may bring a new id, but units that take turns must not be mixed into one series."""
        recent = self._recent
        if self._own is None or self._own not in recent:
            self._own = address if address in recent else None
        takes_turns = (
            address != self._own and address in recent and self._own in recent[recent.index(address) :]
        )
        self._recent = [*recent[-15:], address]
        return takes_turns


class _Protocol:
    """The sensors that share a driver, and so a framer."""

    def __init__(self, sensors: list[_Sensor]) -> None:
        self.sensors = sensors
        self.framer = Framer(sensors[0].instrument.framing)
        self.stalled = False
        self.address_of = sensors[0].instrument.address_of
        self.by_address = {sensor.instrument.address: sensor for sensor in sensors}
        # Two-wire RS-485 adapters hear their own polls.
        polls = b"".join(poll for sensor in sensors for poll in sensor.instrument.polls())
        self.echoes = Framer(sensors[0].instrument.framing).feed(polls)


class Line:
    def __init__(self, sensors: Sequence[SensorSettings]) -> None:
        check_sharing(sensors)
        self._sensors = {settings.name: _Sensor(settings) for settings in sensors}
        self._protocols = [
            _Protocol([sensor for sensor in self._sensors.values() if sensor.settings.driver == driver])
            for driver in dict.fromkeys(settings.driver for settings in sensors)
        ]
        self._byte_count = 0
        self._latest = b""
        self._latest_s = 0.0
        self._has_neighbours = False

    def feed(self, data: bytes, time_s: float = 0) -> list[Outcome]:
        """What these bytes complete, by sensor name. With `time_s`, frames that stall are checked harder."""
        self._byte_count += len(data)
        self._latest = self._latest[-40:] + data[-40:]
        paused = time_s - self._latest_s > _STALL_S
        self._latest_s = time_s
        outcomes: list[Outcome] = []
        for protocol in self._protocols:
            if paused and protocol.framer.is_inside_frame:
                protocol.stalled = True
            for frame in protocol.framer.feed(data):
                if frame not in protocol.echoes:
                    self._route(protocol, frame, outcomes)
                protocol.stalled = False
        return outcomes

    def _route(self, protocol: _Protocol, frame: bytes | Rejected, outcomes: list[Outcome]) -> None:
        is_alone = len(self._protocols) == 1  # otherwise, what has no address may be the other protocol's
        if not isinstance(frame, Rejected):
            address = protocol.address_of(frame)
            sensor = protocol.by_address.get(address) or protocol.by_address.get(None)
            if address is None and len(protocol.sensors) == 1:
                sensor = protocol.sensors[0]
            if sensor:
                result = sensor.read(frame, address, protocol.stalled)
                if isinstance(result, Reading) or address is not None or is_alone:
                    outcomes.append(self._note(sensor, result))
                return
            if address is not None:  # a neighbour on the bus, which is no error
                self._has_neighbours = True
                return
            frame = Rejected("garbled", f"a frame has no address: {excerpt(frame)}")
        if is_alone:
            outcomes.extend(self._note(sensor, frame) for sensor in protocol.sensors)

    def _note(self, sensor: _Sensor, result: Reading | Rejected) -> Outcome:
        if isinstance(result, Rejected):
            sensor.last_rejected = result
        else:
            sensor.last_rejected = None
            sensor.bytes_at_last_reading = self._byte_count
        return sensor.name, result

    def reset(self) -> None:
        """Forget any part of a frame. Call it when the link is lost."""
        for protocol in self._protocols:
            protocol.framer.reset()
            protocol.stalled = False
        for sensor in self._sensors.values():
            sensor.bytes_at_last_reading = self._byte_count

    def trouble(self, name: str) -> str:
        """Why a sensor on an open port has gone stale, and what to try. The text is steady, for logs."""
        sensor = self._sensors[name]
        settings = sensor.settings
        probe = "stop the service and run fogwatch probe on this port"
        if self._byte_count - sensor.bytes_at_last_reading <= 2:  # its last line end may have come late
            if settings.polled_every_s:
                return f"no answer to polls: check power, wiring, address and baud, or {probe}"
            return "silent: check power and wiring; if the sensor has to be polled, set poll_interval_s"
        if sum(byte > 126 or byte == 0 for byte in self._latest) > len(self._latest) / 5:
            baud, line_format = settings.line_settings
            return f"only noise at {baud} baud {line_format}: the speed or wiring is wrong; {probe}"
        if sensor.last_rejected is None and self._has_neighbours:
            return f"other units are heard, but not address {settings.address}: check its address and power"
        if sensor.last_rejected is None and len(self._sensors) > 1:
            return "other sensors on this port are heard, but not this one: check its address and power"
        if sensor.last_rejected and sensor.last_rejected.reason in ("address", "unsupported"):
            return sensor.last_rejected.detail.split(": ")[0]
        if sensor.last_rejected and sensor.last_rejected.reason == "checksum":
            return "frames fail their checksum: check the cable, its screen and the checksum setting"
        return (
            f"bytes arrive, but no valid {settings.driver} frames: check driver, baud and cable, or {probe}"
        )
