// The commands that move a buffer's bytes.

#include <algorithm>
#include <array>
#include <bit>

#include "tools/opencl/icd/events.h"

namespace twinbed::opencl {
namespace {

using std::size_t;

/// Rows of bytes inside a buffer or the host's memory. A plain range is one row.
struct Box {
    Box(size_t offset, size_t size) : start(offset), region{size, 1, 1}, row(size), slice(size) {
        require(size > 0 && size <= SIZE_MAX - offset, CL_INVALID_VALUE);
    }

    Box(const size_t* origin, const size_t* sizes, size_t row_pitch, size_t slice_pitch) {
        require(origin && sizes && std::ranges::count(sizes, sizes + 3, 0) == 0, CL_INVALID_VALUE);
        region = {sizes[0], sizes[1], sizes[2]};
        row = row_pitch == 0 ? region[0] : row_pitch;
        const auto real = [](size_t number) { return static_cast<double>(number); };
        const double rows = real(row) * real(region[1]);
        const double slices = std::max(rows, real(slice_pitch)) * (real(origin[2]) + real(region[2]));
        require(slices + real(origin[1]) * real(row) + real(origin[0]) < 0x1p62, CL_INVALID_VALUE);
        slice = slice_pitch == 0 ? region[1] * row : slice_pitch;
        require(row >= region[0] && slice >= region[1] * row && slice % row == 0, CL_INVALID_VALUE);
        start = origin[2] * slice + origin[1] * row + origin[0];
    }

    size_t rows() const { return region[1] * region[2]; }
    size_t bytes() const { return region[0] * rows(); }
    size_t row_start(size_t number) const { return start + number / region[1] * slice + number % region[1] * row; }
    size_t end() const { return row_start(rows() - 1) + region[0]; }

    size_t start = 0;
    std::array<size_t, 3> region{};
    size_t row = 0;
    size_t slice = 0;
};

void copy_rows(char* to, const Box& target, const char* from, const Box& source) {
    for (size_t row = 0; row < target.rows(); ++row)
        std::memmove(to + target.row_start(row), from + source.row_start(row), target.region[0]);
}

bool overlap(std::uint64_t first, const Box& one, std::uint64_t second, const Box& other) {
    for (size_t mine = 0, theirs = 0; mine < one.rows() && theirs < other.rows();) {
        const std::uint64_t here = first + one.row_start(mine);
        const std::uint64_t there = second + other.row_start(theirs);
        if (std::max(here, there) - std::min(here, there) < one.region[0]) return true;
        ++(here < there ? mine : theirs);
    }
    return false;
}

std::shared_ptr<Buffer> buffer_for(cl_command_queue queue, cl_mem handle) {
    const auto context = look_up<Queue>(queue)->context;
    auto buffer = look_up<Buffer>(handle);
    require(buffer->context == context, CL_INVALID_CONTEXT);
    return buffer;
}

void check_host_access(const Buffer& buffer, bool writes) {
    const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
    require((buffer.flags & forbidding) == 0, CL_INVALID_OPERATION);
}

/// The host's pointer is to constant bytes for a write.
template <class Void>
void transfer(const Order& order, cl_command_type type, const std::shared_ptr<Buffer>& buffer, const Box& box,
              Void* host, const Box& host_box) {
    constexpr bool to_board = std::is_const_v<Void>;
    require(host && box.end() <= buffer->size, CL_INVALID_VALUE);
    check_host_access(*buffer, to_board);
    enqueue(order, type, [=](Event& /*event*/) {
        if constexpr (!to_board) {
            copy_rows(static_cast<char*>(host), host_box, buffer->bytes(), box);
        } else if (box.rows() > 1) {
            copy_rows(buffer->bytes(), box, static_cast<const char*>(host), host_box);
        } else {
            twin().store(buffer->address + box.start, static_cast<const char*>(host) + host_box.start, box.bytes());
        }
        const std::uint64_t starts = (reinterpret_cast<std::uintptr_t>(host) + host_box.start) | box.start;
        const bool aligned = starts % aocl::word_size == 0 || box.bytes() < aocl::word_size;
        return Twin::Copy{to_board, buffer->address + box.start, box.bytes(), aligned};
    });
}

template <cl_command_type Type, class Void>
void transfer_range(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset, size_t size, Void* host,
                    cl_uint count, const cl_event* wait_list, cl_event* event) {
    const auto buffer = buffer_for(queue, handle);
    transfer({queue, count, wait_list, event, blocking}, Type, buffer, {offset, size}, host, {0, size});
}

template <cl_command_type Type, class Void>
void transfer_rect(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin,
                   const size_t* host_origin, const size_t* region, size_t row, size_t slice, size_t host_row,
                   size_t host_slice, Void* host, cl_uint count, const cl_event* wait_list, cl_event* event) {
    const auto buffer = buffer_for(queue, handle);
    transfer({queue, count, wait_list, event, blocking}, Type, buffer, {origin, region, row, slice}, host,
             {host_origin, region, host_row, host_slice});
}

/// On the board it is a kernel that moves a word in each cycle.
void copy(const Order& order, cl_command_type type, const std::shared_ptr<Buffer>& from, const Box& from_box,
          const std::shared_ptr<Buffer>& to, const Box& to_box) {
    require(from_box.end() <= from->size && to_box.end() <= to->size, CL_INVALID_VALUE);
    require(!overlap(from->address, from_box, to->address, to_box), CL_MEM_COPY_OVERLAP);
    enqueue(order, type, [=](Event& /*event*/) {
        copy_rows(to->bytes(), to_box, from->bytes(), from_box);
        const auto stream = [](const Buffer& buffer, const Box& box) {
            const auto words = static_cast<std::int64_t>((box.region[0] - 1) / aocl::word_size + 1);
            return aocl::Stream{buffer.address + box.start, static_cast<std::int64_t>(box.end() - box.start),
                                words * static_cast<std::int64_t>(box.rows())};
        };
        return Twin::Run{{.kernel = "clEnqueueCopyBuffer", .streams = {stream(*from, from_box), stream(*to, to_box)}}};
    });
}

void copy_range(cl_command_queue queue, cl_mem source, cl_mem target, size_t from_offset, size_t to_offset, size_t size,
                cl_uint count, const cl_event* wait_list, cl_event* event) {
    const auto from = buffer_for(queue, source);
    const auto to = buffer_for(queue, target);
    copy({queue, count, wait_list, event}, CL_COMMAND_COPY_BUFFER, from, {from_offset, size}, to, {to_offset, size});
}

void copy_rect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* from_origin, const size_t* to_origin,
               const size_t* region, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice, cl_uint count,
               const cl_event* wait_list, cl_event* event) {
    const auto from = buffer_for(queue, source);
    const auto to = buffer_for(queue, target);
    copy({queue, count, wait_list, event}, CL_COMMAND_COPY_BUFFER_RECT, from,
         {from_origin, region, from_row, from_slice}, to, {to_origin, region, to_row, to_slice});
}

/// It is timed as a write from the host.
void fill(cl_command_queue queue, cl_mem handle, const void* pattern, size_t pattern_size, size_t offset, size_t size,
          cl_uint count, const cl_event* wait_list, cl_event* event) {
    const auto buffer = buffer_for(queue, handle);
    require(pattern && std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16) &&
                (offset | size) % pattern_size == 0 && Box(offset, size).end() <= buffer->size,
            CL_INVALID_VALUE);
    const std::string kept(static_cast<const char*>(pattern), pattern_size);
    enqueue({queue, count, wait_list, event}, CL_COMMAND_FILL_BUFFER, [=](Event& /*event*/) {
        char* const start = buffer->bytes() + offset;
        for (size_t done = kept.copy(start, kept.size()); done < size; done *= 2)
            std::memcpy(start + done, start, std::min(done, size - done));
        return Twin::Copy{true, buffer->address + offset, size};
    });
}

void* map(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset, size_t size,
          cl_uint count, const cl_event* wait_list, cl_event* event) {
    const auto buffer = buffer_for(queue, handle);
    require(flags <= CL_MAP_WRITE_INVALIDATE_REGION && Box(offset, size).end() <= buffer->size, CL_INVALID_VALUE);
    const bool is_written = flags != CL_MAP_READ;
    if ((flags & CL_MAP_READ) != 0) check_host_access(*buffer, false);
    if (flags > CL_MAP_READ) check_host_access(*buffer, true);
    char* const pointer = (buffer->host ? buffer->host : buffer->bytes()) + offset;
    enqueue({queue, count, wait_list, event, blocking}, CL_COMMAND_MAP_BUFFER, [=](Event& /*event*/) -> Twin::Work {
        if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return {};
        if (buffer->host) std::memcpy(pointer, buffer->bytes() + offset, size);
        return Twin::Copy{false, buffer->address + offset, size};
    });
    buffer->mappings.push_back({pointer, offset, size, is_written});
    return pointer;
}

void unmap(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint count, const cl_event* wait_list,
           cl_event* event) {
    const auto buffer = buffer_for(queue, handle);
    const auto found = std::ranges::find(buffer->mappings, pointer, &Buffer::Mapping::pointer);
    require(found != buffer->mappings.end(), CL_INVALID_VALUE);
    const auto write_back = [buffer, mapping = *found](Event& /*event*/) -> Twin::Work {
        if (!mapping.is_written) return {};
        if (buffer->host) std::memcpy(buffer->bytes() + mapping.offset, mapping.pointer, mapping.size);
        return Twin::Copy{true, buffer->address + mapping.offset, mapping.size};
    };
    enqueue({queue, count, wait_list, event}, CL_COMMAND_UNMAP_MEM_OBJECT, write_back);
    buffer->mappings.erase(found);
}

/// Buffers are always on the board.
void migrate(cl_command_queue queue, cl_uint buffers, const cl_mem* handles, cl_mem_migration_flags flags,
             cl_uint count, const cl_event* wait_list, cl_event* event) {
    require(buffers > 0 && handles && flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED),
            CL_INVALID_VALUE);
    for (cl_uint number = 0; number < buffers; ++number) buffer_for(queue, handles[number]);
    enqueue({queue, count, wait_list, event}, CL_COMMAND_MIGRATE_MEM_OBJECTS, {});
}

}  // namespace

void add_transfer_calls(cl_icd_dispatch& table) {
    table.clEnqueueReadBuffer = entry<transfer_range<CL_COMMAND_READ_BUFFER, void>>;
    table.clEnqueueWriteBuffer = entry<transfer_range<CL_COMMAND_WRITE_BUFFER, const void>>;
    table.clEnqueueReadBufferRect = entry<transfer_rect<CL_COMMAND_READ_BUFFER_RECT, void>>;
    table.clEnqueueWriteBufferRect = entry<transfer_rect<CL_COMMAND_WRITE_BUFFER_RECT, const void>>;
    table.clEnqueueCopyBuffer = entry<copy_range>;
    table.clEnqueueCopyBufferRect = entry<copy_rect>;
    table.clEnqueueFillBuffer = entry<fill>;
    table.clEnqueueMapBuffer = entry<map>;
    table.clEnqueueUnmapMemObject = entry<unmap>;
    table.clEnqueueMigrateMemObjects = entry<migrate>;
}

}  // namespace twinbed::opencl
