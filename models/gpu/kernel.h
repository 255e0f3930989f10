#pragma once

#include <stdexcept>

#include "models/core/registry.h"
#include "models/core/sparse_memory.h"
#include "models/gpu/chip.h"

// A kernel is a function that computes, and a model of what that costs. docs/reference/plugins.md is the guide.

namespace twinbed::gpu {

/// What a launch needs, over all its blocks. It takes as long as the arithmetic or the memory traffic, if that is more.
struct Cost {
    std::int64_t blocks = 1;
    int threads = 256;      ///< of each block
    double flops = 0;       ///< a multiply-add is two
    double bytes = 0;       ///< read from and written to the GPU's memory
    double efficiency = 1;  ///< the part of an SM's peak rate that the code reaches
};

/// A kernel has reached outside a buffer. The GPU ends it, with a finding.
class IllegalAddress : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A buffer in the GPU's memory, as a kernel sees it.
struct Buffer {
    SparseMemory* memory = nullptr;
    std::uint64_t address = 0;
    std::int64_t size = 0;

    /// Both work from element `first` on, and throw IllegalAddress.
    template <class T>
    std::vector<T> load(std::int64_t count, std::int64_t first = 0) const {
        const std::uint64_t from = place(first, count, sizeof(T));
        std::vector<T> values(count);
        memory->read(from, bytes_of(std::span(values)));
        return values;
    }

    template <class T>
    void store(const std::vector<T>& values, std::int64_t first = 0) const {
        memory->write(place(first, std::ssize(values), sizeof(T)), bytes_of(std::span(values)));
    }

    std::uint64_t place(std::int64_t first, std::int64_t count, std::int64_t element_size) const {
        const std::int64_t elements = size / element_size;
        if (first >= 0 && count >= 0 && first <= elements && count <= elements - first)
            return address + first * element_size;
        throw IllegalAddress("reached for " + std::to_string(count) + " elements from number " + std::to_string(first) +
                             " of a buffer that has " + std::to_string(elements));
    }
};

/// What a stream can launch.
class Work {
public:
    virtual ~Work() = default;
    virtual Cost cost(const Chip& chip) const = 0;

    /// Runs when the last block ends.
    virtual void compute(const Chip& chip) = 0;

    /// Whether it is for the job whose critical path is being followed.
    bool followed = false;
};

/// A kernel that scenarios can launch. Its parameters are settings of the step.
class Kernel : public Scope, public Work {
public:
    explicit Kernel(Scope* step) : Scope(step) {}

    /// Checks what it can before the run. Throws InputError.
    virtual void prepare(const Chip& /*chip*/) {}
};

/// A setting that names a buffer, and then is that buffer.
class Argument : public Buffer, public Declaration {
public:
    Argument(Scope* kernel, const std::string& name, const std::string& doc)
        : Declaration(kernel, name, doc), buffer_name(kernel, name, name, doc) {}

    Param<std::string> buffer_name;
};

using Kernels = Registry<Kernel, Scope*>;

/// A kernel that stays on its SMs, one for each block, and acts on events. It has timers of its own.
class PersistentKernel {
public:
    virtual ~PersistentKernel() = default;
    virtual int blocks() const = 0;
    virtual void start(Time now) = 0;

protected:
    /// Each block calls this once, from a timer.
    void end_block(Time now) { block_ended_(now); }

private:
    friend class Multiprocessors;
    std::function<void(Time)> block_ended_;
};

}  // namespace twinbed::gpu
