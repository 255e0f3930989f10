#include "tb/workloads/matmul/diagnosis.h"

#include <fmt/core.h>

#include "models/core/text.h"

namespace twinbed::matmul {

void Diagnosis::see_packet(Time now, int queue, std::span<const std::uint8_t> payload, std::int64_t block_total,
                           bool was_stored) {
    const Header header = format_.read(payload, Kind::request);
    if (was_stored) seen_[queue].floats += header.floats;
    if (in_job_) {
        findings_.d5.raise(now, [] {
            return "Packets came in the window that the kernel had begun before it was told to stop, and overwrote A "
                   "or "
                   "B before the multiply. Give each job buffers of its own, and keep the kernel running.";
        });
    }
    if (const char* fault = format_.fault_of_request(payload)) return see_fault(now, payload, fault, was_stored);
    if (header.total != block_total) {
        findings_.d7.raise(now, [&] {
            return fmt::format(
                "Block {} reports a total_chunks of {}, and its packets have {}, so the CPU waits for the wrong count. "
                "The variable is never initialised, and set only while it is 0. Take it from each packet.",
                queue, block_total, header.total);
        });
    }
    see_chunk(now, seen_[queue], header);
}

void Diagnosis::see_fault(Time now, std::span<const std::uint8_t> payload, const char* fault, bool was_stored) {
    const Header header = format_.read(payload, Kind::request);
    if (format_.is_of_other_dialect(payload)) {
        findings_.d13.raise(now, [&] {
            return fmt::format(
                "The client speaks the other dialect, so a request reads as chunk {} of {}, with {} floats. The count "
                "is never reached, and the client could not read a reply either. Give both the same dialect.",
                header.chunk, header.total, header.floats);
        });
    }
    findings_.d9.raise(now, [&] {
        return fmt::format(
            "A request {}, and the kernel used it: matrix_id {}, chunk_id {}, chunk_size {}. {} Check each header "
            "first.",
            fault, header.matrix, header.chunk, header.floats,
            was_stored ? "It was counted and stored."
                       : "On a GPU its copy would reach outside the packet or the matrices; the twin left it out.");
    });
}

void Diagnosis::see_chunk(Time now, Seen& seen, const Header& header) {
    if (header.chunk > 0 && header.floats < format_.chunk_floats) {
        findings_.d1.raise(now, [&] {
            return fmt::format(
                "The last chunk has {} floats, and was stored at element {} x {} = {}, not at {}. It overwrote earlier "
                "data, and the end of the matrix stayed stale. Multiply chunk_id by the size of a full chunk.",
                header.floats, header.chunk, header.floats, std::int64_t{header.chunk} * header.floats,
                header.chunk * format_.chunk_floats);
        });
    }
    for (std::vector<bool>& matrix : seen.arrived) {
        if (matrix.empty()) matrix.resize(header.total);
    }
    std::vector<bool>& arrived = seen.arrived[header.matrix];
    if (header.total != arrived.size()) return;
    // Only a new job starts over with A's first chunk after B's last has come.
    const bool starts_over = header.matrix == matrix_a && header.chunk == 0 && seen.arrived[matrix_b].back();
    if (starts_over && arrived[0] && seen.distinct < 2 * std::int64_t{header.total} && seen.missing_before.empty())
        seen.missing_before = list_missing(seen.arrived[matrix_a], seen.arrived[matrix_b]);
    seen.distinct += arrived[header.chunk] ? 0 : 1;
    arrived[header.chunk] = true;
}

void Diagnosis::see_publication(Time now, int queue, std::int64_t number, const gpu::Semaphores& semaphores) {
    const std::int64_t due = seen_[queue].published++ % semaphores.count();
    if (number == 0 && due != 0) {
        findings_.d6.raise(now, [&] {
            return fmt::format(
                "The relaunched kernel wrote semaphore 0 of queue {}, while the CPU goes on at {}. So a second job on "
                "a "
                "queue is not seen. Pass the index to the kernel, or never stop it.",
                queue, due);
        });
    }
    if (!semaphores.is_ready(number)) return;
    findings_.d8.raise(now, [&] {
        return fmt::format(
            "The GPU wrote semaphore {} of queue {} while it was still READY, so the CPU lost a batch from its count. "
            "Wait until a semaphore is FREE.",
            number % semaphores.count(), queue);
    });
}

bool Diagnosis::has_other_cause() const {
    return findings_.d5.count() + findings_.d6.count() + findings_.d7.count() + findings_.d8.count() +
               findings_.d13.count() >
           0;
}

void Diagnosis::see_count(Time now, int queue) {
    const QueueCount& count = counts_[queue];
    if (count.packets == count.expected || findings_.d7.count() + findings_.d13.count() > 0) return;
    if (count.packets > count.expected) {
        if (const std::string missing = std::exchange(seen_[queue].missing_before, ""); !missing.empty())
            report_loss(now, queue, missing, "Its count leaked into the next job");
        return findings_.d4.raise(now, [&] {
            return fmt::format(
                "Queue {} has counted {} packets, past the {} for which the CPU tests, so the job never starts. Some "
                "were duplicates, strays, or of another job. Track which chunks have come.",
                queue, count.packets, count.expected);
        });
    }
    std::int64_t in_all = 0;
    for (const QueueCount& one : counts_) in_all += one.packets;
    if (in_all >= count.expected) report_split(now);
}

bool Diagnosis::see_job(Time now, int queue, std::int64_t n) {
    in_job_ = true;
    const Seen seen =
        std::exchange(seen_[queue], {.arrived = {}, .published = seen_[queue].published, .missing_before = {}});
    if (!seen.missing_before.empty())
        report_loss(now, queue, seen.missing_before, "Its count leaked into the next job");
    if (seen.distinct < counts_[queue].expected && findings_.d7.count() == 0) {
        findings_.d4.raise(now, [&] {
            return fmt::format(
                "The count of queue {} reached {} with only {} of the chunks, so the multiply started early, with "
                "N = {}. Some packets were duplicates or strays. Track which chunks have come.",
                queue, counts_[queue].expected, seen.distinct, n);
        });
    }
    if (n >= 1 && n <= largest_n && n * n <= seen.floats) return true;
    if (findings_.d9.count() == 0) return false;  // every header was right, and the miscount alone is to blame
    findings_.d9.raise(now, [&] {
        return fmt::format(
            "The chunk sizes add up to N = {}, which cannot be; the twin left that multiply out. Check each header "
            "first.",
            n);
    });
    return false;
}

void Diagnosis::see_restart(Time now, bool packets_wait) {
    in_job_ = false;
    if (!packets_wait) return;
    findings_.d5.raise(now, [] {
        return "Packets came while the receive kernel was stopped for a job. They piled up in the ring, and any beyond "
               "its size were lost. Keep the kernel running.";
    });
}

void Diagnosis::see_end(Time now) {
    // After a miscount, what is left over is the rest of a job that started early.
    if (has_other_cause() || findings_.d2.count() + findings_.d4.count() > 0) return;
    const auto is_waiting = [](const QueueCount& count) { return count.packets > 0 && count.packets < count.expected; };
    const auto waiting = std::ranges::count_if(counts_, is_waiting);
    if (waiting > 1) return report_split(now);
    if (waiting == 0) return;
    const auto queue = static_cast<int>(std::ranges::find_if(counts_, is_waiting) - counts_.begin());
    const Seen& seen = seen_[queue];
    if (seen.distinct > 0)
        report_loss(now, queue, list_missing(seen.arrived[matrix_a], seen.arrived[matrix_b]), "It waits for ever");
}

void Diagnosis::report_split(Time now) {
    findings_.d2.raise(now, [&] {
        return fmt::format(
            "A job's flows hashed to several queues, and the CPU counts each queue alone, so it never completes. {}. "
            "Count across all queues, or send from one port.",
            describe_queues());
    });
}

void Diagnosis::report_loss(Time now, int queue, const std::string& missing, const char* effect) {
    // The chunks are not lost if they went to another queue.
    const auto counting = std::ranges::count_if(counts_, [](const QueueCount& count) { return count.packets > 0; });
    if (counting > 1) return report_split(now);
    if (findings_.d2.count() > 0) return;
    findings_.d3.raise(now, [&] {
        return fmt::format(
            "A job on queue {} never got {}. {}, because the server only counts packets and has no timeout. Track the "
            "chunks, and give a silent job up.",
            queue, missing, effect);
    });
}

std::string Diagnosis::describe_queues() const {
    std::vector<std::string> sentences;
    for (std::size_t queue = 0; queue < counts_.size(); ++queue) {
        const QueueCount& count = counts_[queue];
        if (count.packets > 0) {
            sentences.push_back(fmt::format("Queue {} has counted {} and waits for exactly {} packets", queue,
                                            group_digits(count.packets), group_digits(count.expected)));
        } else if (seen_[queue].published > count.semaphore) {
            sentences.push_back(fmt::format("Queue {} waits for semaphore {}, and the kernel has written others", queue,
                                            count.semaphore));
        }
    }
    return sentences.empty() ? "No packet has come since the last job" : join(sentences, ". ");
}

}  // namespace twinbed::matmul
