#pragma once

#include "tb/workloads/matmul/protocol.h"
#include "tb/workloads/traffic/sending.h"

namespace twinbed::matmul {

/// What a client can do to its requests, on top of what the link does.
struct Mischief : Scope {
    explicit Mischief(Scope* step) : Scope(step) {}

    Param<double> reorder{this, "reorder", 0, "Chance that a packet changes places with a later one of its job",
                          between(0.0, 1.0)};
    Param<double> duplicate{this, "duplicate", 0, "Chance that a packet is sent again, later in its job",
                            between(0.0, 1.0)};
    Param<int> withhold{this, "withhold", -1,
                        "A packet of the first job that is not sent, counted from 0 through A and B",
                        between(-1, 1 << 30)};
    Param<std::string> stray{this, "stray", "none",
                             "What is wrong with one more packet, in the middle of the first job",
                             one_of({"none", "matrix_id", "chunk_id", "chunk_size", "short"})};
    Param<bool> pad{this, "pad", false, "Whether to fill the last chunk with zeros, which dodges D1 from N = 180"};
};

/// The packets of one job: all of A and then all of B, each row by row.
class Requests final : public ethernet::Traffic {
public:
    struct Job {
        std::string name;  ///< for its random numbers
        std::int64_t n;
        bool is_first;
        std::int64_t first_flow;
    };

    Requests(const Sending& sending, const Format& format, const Mischief& mischief, Job job);

    std::int64_t count() const { return std::ssize(order_); }

    /// The first element of each chunk of the right reply, by plain sums.
    std::vector<float> first_elements_of_reply() const;

    /// A job's matrix, which is the same each time.
    static std::vector<float> matrix(const Job& job, MatrixId id);

private:
    static constexpr std::int64_t stray = -1;

    void shuffle_in_mischief();
    std::optional<Frame> next() override;
    void spoil(Header& header, std::int64_t& frame_size) const;

    const Sending& sending_;
    Format format_;
    const Mischief& mischief_;
    Job job_;
    std::int64_t chunks_ = format_.chunks_of(job_.n);
    std::array<std::vector<float>, 2> matrices_{matrix(job_, matrix_a), matrix(job_, matrix_b)};
    std::vector<std::int64_t> order_;  // of the packets, which are numbered through A and B
    std::size_t made_ = 0;
    Time start_ = Simulation::now();
    Serializer pace_ = sending_.pace();
    std::vector<std::uint8_t> frame_;
};

}  // namespace twinbed::matmul
