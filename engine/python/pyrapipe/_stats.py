"""What an engine has counted."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Stats:
    """As pyra_stats of the C API. frames_in = frames_out + dropped + failed + pending."""

    frames_in: int = 0
    frames_out: int = 0
    dropped: int = 0
    failed: int = 0
    pending: int = 0
    late: int = 0
    reduced: int = 0
    empty_ticks: int = 0
    fps: float = 0.0
    queue_frames: int = 0

    latency_p50_ns: int = 0
    latency_p99_ns: int = 0
    latency_max_ns: int = 0
    compute_p50_ns: int = 0
    compute_p99_ns: int = 0
    compute_max_ns: int = 0
    delay_p50_ns: int = 0
    delay_p99_ns: int = 0
    delay_max_ns: int = 0

    frames_on_cuda: int = 0
    frames_on_cpu: int = 0
    replayed: int = 0
    recoveries: int = 0
    verified: int = 0
    mismatches: int = 0
    checkpoints: int = 0

    backend: str = ""  # the words are empty until the engine has started
    isolation: str = ""
    health: str = ""
    health_reason: str = ""
    hardware: str = ""
    worker_pids: tuple[int, ...] = ()
    device_used_bytes: int = 0
