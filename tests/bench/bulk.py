"""Times the copies between SSDs and GPUs against the hardware's own duration."""

from timer import Timer

LONG = "size=1.5GiB file_reads=1 file_writes=1 check=off"
CHECKED = "file_reads=4 file_writes=4 size="  # every byte is random, and is compared after each phase


class Bulk(Timer):
    def print_tables(self) -> None:
        runs = [f"nvme/pcopybw pairs={pairs} {more}".strip() for more in ("", LONG) for pairs in (1, 8)]
        self.print_paces([*runs, "nvme/fio"])
        self.print_head("CPU time for ten times the bytes", "ratio")
        for title, settings, small, large in [
            ("Zeros", "pairs=8 file_reads=1 file_writes=1 check=off size=", "150MiB", "1500MiB"),
            ("Random data", CHECKED, "25MiB", "250MiB"),
        ]:
            self.print_ratio(f"{title}: {large} over {small}", *(f"nvme/pcopybw {settings}{n}" for n in (large, small)))
