#include "tb/workloads/buffers.h"

#include <fstream>
#include <numeric>

#include <fmt/core.h>

#include "models/core/random.h"
#include "platforms/inputs.h"
#include "tb/output/files.h"

namespace twinbed {
namespace {

void for_each_chunk(const NamedBuffer& buffer,
                    const std::function<void(std::uint64_t, std::span<std::uint8_t>)>& visit) {
    std::vector<std::uint8_t> chunk;
    for (std::int64_t offset = 0; offset < buffer.size; offset += buffer_chunk) {
        chunk.resize(std::min(buffer_chunk, buffer.size - offset));
        visit(buffer.address + offset, chunk);
    }
}

}  // namespace

void fill_buffer(const NamedBuffer& buffer, const std::function<void(std::span<std::uint8_t>)>& produce) {
    for_each_chunk(buffer, [&](std::uint64_t address, std::span<std::uint8_t> chunk) {
        produce(chunk);
        buffer.device->write_buffer(address, chunk);
    });
}

void scan_buffer(const NamedBuffer& buffer, const std::function<void(std::span<const std::uint8_t>)>& consume) {
    for_each_chunk(buffer, [&](std::uint64_t address, std::span<std::uint8_t> chunk) {
        buffer.device->read_buffer(address, chunk);
        consume(chunk);
    });
}

std::int64_t count_differences(const NamedBuffer& first, const NamedBuffer& second) {
    std::int64_t differences = 0;
    std::uint64_t address = second.address;
    std::vector<std::uint8_t> other;
    scan_buffer(first, [&](std::span<const std::uint8_t> chunk) {
        other.resize(chunk.size());
        second.device->read_buffer(address, other);
        address += chunk.size();
        differences +=
            std::inner_product(chunk.begin(), chunk.end(), other.begin(), 0, std::plus(), std::not_equal_to());
    });
    return differences;
}

namespace {

class Allocate final : public Workload {
public:
    using Workload::Workload;

private:
    Param<std::string> name{this, "name", "", "The buffer's name. Writing it to a register writes its address"};
    Param<std::string> card{this, "card", "w0", "The card, GPU or host that holds it"};
    Param<Bytes> size{this, "size", 0_B, "Its size; by default the file's", between(0_B, 8_GiB)};
    Param<int> bank{this, "bank", 0, "The HBM bank in which it starts", between(0, 31)};
    Param<std::string> fill{this, "fill", "zeros", "Its contents, if no file gives them", one_of({"zeros", "random"})};
    Param<std::string> file{this, "file", "", "A file to load into it"};
    NamedBuffer* buffer = nullptr;

    void prepare() override {
        if (name->empty() || (*name)[0] < 'A') name.refuse("a buffer needs a 'name' that starts with a letter");
        const std::int64_t bytes = file->empty() ? *size : size_with_file();
        if (bytes == 0) size.refuse("a buffer needs a 'size', or a 'file' that is not empty");
        Device& device = card.blamed_for([&]() -> Device& { return lab->device(*card); });
        buffer = &lab->add_buffer(*name, {&device, bytes, device.allocate(bytes, *bank)});
    }

    std::int64_t size_with_file() const {
        const std::int64_t file_size = file.blamed_for([&] { return size_of_input(*file); });
        if (*size != 0 && file_size > *size)
            size.refuse(fmt::format("the file has {} bytes; raise the size, or leave it out", file_size));
        return std::max<std::int64_t>(file_size, *size);
    }

    void run() override {
        if (!file->empty()) {
            std::ifstream stream(*file, std::ios::binary);
            fill_buffer(*buffer, [&](std::span<std::uint8_t> chunk) {
                std::ranges::fill(chunk, 0);
                stream.read(reinterpret_cast<char*>(chunk.data()), std::ssize(chunk));
            });
        } else if (*fill == "random") {
            Random random("buffer " + *name);
            fill_buffer(*buffer, [&](std::span<std::uint8_t> chunk) { random.fill(chunk); });
        }
    }
};

class Save final : public Workload {
public:
    using Workload::Workload;

private:
    Param<std::string> name{this, "buffer", "", "The buffer, which goes to <buffer>.bin in the output folder"};
    NamedBuffer* buffer = nullptr;
    std::function<std::filesystem::path()> output;

    void prepare() override {
        buffer = name.blamed_for([&] { return &lab->buffer(*name); });
        output = lab->add_output(*name + ".bin");
    }

    void run() override {
        try {
            OutputFile file(output());
            scan_buffer(*buffer, [&](std::span<const std::uint8_t> chunk) {
                file.write({reinterpret_cast<const char*>(chunk.data()), chunk.size()});
            });
            file.close();
        } catch (const OutputError& error) {
            lab->fail("save-failed", *name, error.what());
        }
    }
};

class Compare final : public Workload {
public:
    using Workload::Workload;

private:
    Param<std::string> first{this, "buffer", "", "One buffer"};
    Param<std::string> second{this, "with", "", "Another, at least as large"};
    Param<std::string> as{this, "as", "data.match", "The name of the metric"};
    Metric match{this, *as, Unit::count, "1 if the second buffer starts with the bytes of the first"};

    void prepare() override {
        const auto size_of = [&](const Param<std::string>& name) {
            return name.blamed_for([&] { return lab->buffer(*name).size; });
        };
        if (size_of(first) > size_of(second)) second.refuse("this buffer is smaller than the first; swap the two");
    }

    void run() override { match.set(count_differences(lab->buffer(*first), lab->buffer(*second)) == 0); }
};

const Workloads::Add<Allocate> buffer_step{"buffer", "Allocates a buffer on a card, a GPU or a host, and fills it"};
const Workloads::Add<Save> save_step{"save", "Writes a buffer to a file"};
const Workloads::Add<Compare> compare_step{"compare", "Compares two buffers"};

}  // namespace
}  // namespace twinbed
