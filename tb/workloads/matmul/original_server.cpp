#include <fmt/core.h>

#include "tb/workloads/matmul/diagnosis.h"
#include "tb/workloads/matmul/server.h"

namespace twinbed::matmul {
namespace {

/// What a block tells the CPU about a batch.
struct BatchRecord {
    std::uint32_t total = 0;
    std::uint32_t floats_of_a = 0;
    std::uint32_t packets = 0;
    std::array<std::uint8_t, 12> macs{};
    std::array<std::uint8_t, 8> ips{};

    gpu::Semaphores::Record encode() const {
        static_assert(sizeof(BatchRecord) <= gpu::Semaphores::record_size);
        gpu::Semaphores::Record record{};
        std::memcpy(record.data(), this, sizeof(BatchRecord));
        return record;
    }

    static BatchRecord decode(const gpu::Semaphores::Record& record) {
        BatchRecord batch;
        std::memcpy(static_cast<void*>(&batch), record.data(), sizeof(BatchRecord));
        return batch;
    }

    ethernet::Datagram request() const {
        const auto ip = [&](int place) { return static_cast<ethernet::IpAddress>(load_big<4>(&ips[place])); };
        return {{load_big<6>(&macs[6]), ip(0)}, {load_big<6>(macs.data()), ip(4)}, {}};
    }
};

/// The control flow of austinguish/gpunet at b1a9fe9, with its defects. The comments name them, and `diagnosis_`
/// watches for their effects. It departs from the original only where that would reach outside its memory.
class OriginalServer final : public Server {
public:
    using Server::Server;

private:
    struct BlockState {
        BatchRecord batch;
        std::int64_t semaphore = 0;
        Marks marks;
    };

    // ---- On the GPU ----

    void begin_block(Time /*now*/, int queue) override {
        BlockState& block = blocks_[queue];
        block.semaphore = 0;                                                     // D6
        block.batch.total = static_cast<std::uint32_t>(*settings_.stale_total);  // D7
    }

    void take(Time now, int queue, const nic::Completion& completion) override {
        const std::span frame = rings_[queue].read(completion);
        if (std::ssize(frame) < ethernet::udp_frame_overhead) return;
        const std::span payload = frame.subspan(ethernet::udp_frame_overhead);
        const Header header = format_.read(payload, Kind::request);  // D9, D13
        BlockState& block = blocks_[queue];
        if (block.batch.total == 0) block.batch.total = header.total;  // D7
        if (header.matrix == matrix_a) block.batch.floats_of_a += header.floats;
        ++block.batch.packets;  // D3
        std::copy_n(frame.data(), block.batch.macs.size(), block.batch.macs.data());
        std::copy_n(&frame[ethernet::frame::header_size + ethernet::ip::source], block.batch.ips.size(),
                    block.batch.ips.data());
        block.marks.note_request(completion.timestamp);

        const std::uint64_t place = std::uint64_t{header.chunk} * header.floats;  // D1
        const std::span data = format_.data(payload, header.floats);
        const bool is_inside =
            place + header.floats <= largest_n * largest_n && std::ssize(data) == header.floats * float_size;
        if (is_inside)
            gpu_.memory().write(matrices_[header.matrix == matrix_a ? matrix_a : matrix_b].address + place * float_size,
                                data);
        diagnosis_.see_packet(now, queue, payload, block.batch.total, is_inside);
    }

    bool end_batch(Time now, int queue, nic::ReceiveKernel::Call call) override {
        BlockState& block = blocks_[queue];
        diagnosis_.see_publication(now, queue, block.semaphore, semaphores_[queue]);
        semaphores_[queue].publish(now, gpu_.poster(), block.semaphore++, block.batch.encode());  // D8
        block.batch = {block.batch.total};
        block.marks.note_batch(call, now);
        return true;
    }

    // ---- On the CPU ----

    std::int64_t next_semaphore(int queue) const override { return counts_[queue].semaphore; }

    void serve() override {
        while (poll()) {
            for (int queue = 0; queue < *settings_.queues; ++queue) {
                if (is_ready(queue)) read_record(queue);
            }
        }
        if (!kernel_.has_work() && !any_ready()) diagnosis_.see_end(Simulation::now());
    }

    void read_record(int queue) {
        thread_.work("read a record", *settings_.record_time);
        if (thread_.stopping()) return;
        QueueCount& count = counts_[queue];  // D2
        const BatchRecord batch = BatchRecord::decode(semaphores_[queue].record(count.semaphore));
        count.packets += batch.packets;
        count.floats_of_a += batch.floats_of_a;
        count.expected = 2 * std::int64_t{batch.total};
        diagnosis_.see_count(Simulation::now(), queue);
        if (count.packets == count.expected) run_job(queue, batch.request());  // D4
        semaphores_[queue].free(Simulation::now(), count.semaphore++);
    }

    void run_job(int queue, const ethernet::Datagram& request) {
        Marks marks = std::exchange(blocks_[queue].marks, {});
        const std::int64_t n = side_of(counts_[queue].floats_of_a);
        begin_job(marks);
        const bool is_possible = diagnosis_.see_job(Simulation::now(), queue, n);
        kernel_.set_stop_flag(Simulation::now(), true);  // D5
        if (!receiving_.synchronize()) return;
        marks.at[Marks::stopped] = Simulation::now();

        computing_.copy(gpu::Copy::Direction::from_device, matrices_[matrix_a].address, debug_copy_, debug_size);
        thread_.work("cuBLAS handle", *settings_.handle_time);
        marks.at[Marks::set_up] = Simulation::now();
        if (is_possible && multiply(marks, n, matrices_)) reply(marks, n, matrices_[matrix_c], request);
        if (thread_.stopping()) return;

        kernel_.set_stop_flag(Simulation::now(), false);
        counts_[queue] = {counts_[queue].semaphore};
        diagnosis_.see_restart(Simulation::now(), kernel_.has_work());
        launch_receive_kernel();
        end_job();
    }

    std::string explain_polling() const override {
        return fmt::format("polls its semaphores, and the receive kernel on {} polls its rings. {}", gpu_.path(),
                           diagnosis_.describe_queues());
    }

    static constexpr std::int64_t debug_size = 8_KiB;

    gpu::Buffer allocate(const char* name) { return gpu_.allocate(largest_n * largest_n * float_size, name); }

    std::array<gpu::Buffer, 3> matrices_{allocate("A"), allocate("B"), allocate("C")};
    std::uint64_t debug_copy_ = thread_.machine().allocate(debug_size, host::Machine::Pages::pageable);
    std::vector<BlockState> blocks_ = std::vector<BlockState>(*settings_.queues);
    std::vector<QueueCount> counts_ = std::vector<QueueCount>(*settings_.queues);
    Diagnosis diagnosis_{findings_, format_, counts_};
};

}  // namespace

std::unique_ptr<Server> make_original_server(const Server::Context& context) {
    return std::make_unique<OriginalServer>(context);
}

}  // namespace twinbed::matmul
