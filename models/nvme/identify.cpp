#include "models/nvme/identify.h"

#include <algorithm>
#include <bit>

#include "models/core/bytes.h"

namespace twinbed::nvme {
namespace {

constexpr std::string_view firmware_revision = "twinbed";

void put_text(Page& page, std::size_t offset, std::size_t length, std::string_view text) {
    std::fill_n(&page[offset], length, ' ');
    std::copy_n(text.begin(), std::min(length, text.size()), &page[offset]);
}

}  // namespace

Page identify_controller(const Traits& traits) {
    constexpr int dataset_management_and_write_zeroes = 0b1100;
    Page page(identify_size);
    put_text(page, 4, 20, traits.path());  // SN
    put_text(page, 24, 40, *traits.product);
    put_text(page, 64, 8, firmware_revision);
    page[identify_offset::mdts] = *traits.mdts;
    store_little<4>(&page[80], nvme_version);
    page[259] = most_event_requests - 1;
    page[260] = 0b11;  // FRMW: one slot, read-only
    page[512] = 0x66;  // SQES and CQES: the least and the most are the same
    page[513] = 0x44;
    store_little<4>(&page[516], 1);  // NN
    store_little<2>(&page[520], dataset_management_and_write_zeroes);
    page[identify_offset::vwc] = *traits.volatile_cache ? 1 : 0;
    return page;
}

Page identify_namespace(const Traits& traits) {
    Page page(identify_size);
    for (const std::size_t size_capacity_and_use : {0, 8, 16})
        store_little<8>(&page[size_capacity_and_use], traits.blocks());
    page[33] = 1;  // DLFEAT: trimmed blocks read as zeros
    const std::int64_t boundary = traits.largest_transfer() / *traits.block;
    if (*traits.stripes && boundary <= 0xFFFF) store_little<2>(&page[identify_offset::noiob], boundary);
    page[identify_offset::block_shift] = std::countr_zero<std::uint64_t>(*traits.block);
    return page;
}

Page list_namespaces(std::uint32_t after) {
    Page page(identify_size);
    if (after < only_namespace) store_little<4>(page.data(), only_namespace);
    return page;
}

Page describe_namespace(const Traits& traits) {
    constexpr std::uint8_t uuid_type = 3;
    constexpr std::uint8_t uuid_size = 16;
    Page page(identify_size);
    page[0] = uuid_type;
    page[1] = uuid_size;
    Random(0, traits.path()).fill(std::span(page).subspan(4, uuid_size));
    return page;
}

Page error_log(const Queues::Error& errors) {
    Page page(64);
    store_little<8>(page.data(), errors.count);
    store_little<2>(&page[8], errors.last.sq_id);
    store_little<2>(&page[10], errors.last.id);
    store_little<2>(&page[12], errors.last.status_word);
    return page;
}

Page health_log(const Io& io, const Queues::Error& errors) {
    constexpr std::int64_t data_unit = 512'000;
    Page page(512);
    page[3] = 100;  // the spare flash, in %
    store_little<8>(&page[32], divide_up(*io.bytes_read, data_unit));
    store_little<8>(&page[48], divide_up(*io.bytes_written, data_unit));
    store_little<8>(&page[64], *io.reads);
    store_little<8>(&page[80], *io.writes);
    store_little<8>(&page[160], *io.media_errors);
    store_little<8>(&page[176], errors.count);
    return page;
}

Page firmware_log() {
    Page page(512);
    page[0] = 1;  // the active slot
    put_text(page, 8, 8, firmware_revision);
    return page;
}

}  // namespace twinbed::nvme
