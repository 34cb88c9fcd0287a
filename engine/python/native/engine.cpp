#include "engine.h"

#include "config.h"
#include "events.h"
#include "usual.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <pyrapipe/cuda.h>

#include <memory>

namespace
{

using image_list = std::vector<const array_image *>;
using stream_handle = std::optional<uintptr_t>; /* none for frames on the host */

struct shared_device {
    std::shared_ptr<pyra_device> device;
};

/* Each call holds a share of the engine, so that pyra_close is the last whichever thread closes. */
struct open_engine {
    std::shared_ptr<event_box> events;
    std::shared_ptr<pyra_engine> engine;
    std::shared_ptr<usual_frame> usual;
};

template <class Work>
pyra_status call_on(const open_engine &self, Work work)
{
    const std::shared_ptr<pyra_engine> share = self.engine;
    if (!share)
        fail(PYRA_ERROR_STATE, "the engine is closed");
    return call([&](pyra_error *error) { return work(share.get(), error); });
}

void open_device(shared_device *self, const nb::dict &fields)
{
    const pyra_device_config config = device_config_of(fields);
    pyra_device *device = nullptr;
    call([&](pyra_error *error) { return pyra_device_open(&config, &device, error); });
    new (self) shared_device{{device, pyra_device_close}};
}

void start(open_engine *self, const nb::dict &fields, const std::string &effects,
           const std::vector<nb::bytes> &plugins, const shared_device *shared)
{
    const auto events = std::make_shared<event_box>();
    const auto paths = path_list(plugins);
    pyra_config config = config_of(fields);
    config.effects = c_text(effects);
    config.plugins = paths.data();
    config.shared_device = shared ? shared->device.get() : nullptr;
    config.on_event = event_box::put;
    config.user = events.get();
    pyra_engine *engine = nullptr;
    call([&](pyra_error *error) { return pyra_open(&config, &engine, error); });
    const auto close = [events](pyra_engine *last) { without_gil([&] { pyra_close(last); }); };
    new (self) open_engine{events, {engine, close}, nullptr};
}

std::vector<const pyra_image *> pixels_of(const image_list &images)
{
    std::vector<const pyra_image *> pixels(images.size());
    for (size_t i = 0; i < images.size(); i++)
        pixels[i] = images[i] ? &images[i]->pixels : nullptr;
    return pixels;
}

CUstream_st *stream_of(uintptr_t handle)
{
    return reinterpret_cast<CUstream_st *>(handle); // NOLINT(performance-no-int-to-ptr)
}

void process(const open_engine &self, const image_list &inputs, const array_image &output,
             stream_handle stream)
{
    const auto pixels = pixels_of(inputs);
    const int count = static_cast<int>(pixels.size());
    call_on(self, [&](pyra_engine *engine, pyra_error *error) {
        return stream ? pyra_cuda_process(engine, pixels.data(), count, &output.pixels,
                                          stream_of(*stream), nullptr, error)
                      : pyra_process_many(engine, pixels.data(), count, &output.pixels, error);
    });
}

void expect(open_engine &self, nb::handle input, const array_image &input_image, nb::handle output,
            const array_image &output_image, const nb::object &make_result)
{
    self.usual = std::make_shared<usual_frame>(
        usual_frame{{input, input_image}, {output, output_image}, make_result, {}});
}

/* Returns the result, or None where Python must look: at the arrays, or at events. */
nb::object process_usual(const open_engine &self, nb::handle frame, nb::handle out)
{
    const std::shared_ptr<usual_frame> usual = self.usual;
    held_array input, output;
    if (!usual || !self.events->is_empty() || !usual->input.hold(frame, PyBUF_RECORDS_RO, input))
        return nb::none();
    nb::object result = out.is_none() ? usual->take_result(output)
                        : usual->output.hold(out, PyBUF_RECORDS, output) ? nb::borrow(out)
                                                                         : nb::none();
    if (!result.is_none())
        call_on(self, [&](pyra_engine *engine, pyra_error *error) {
            return pyra_process(engine, &input.pixels, &output.pixels, error);
        });
    return result;
}

/* False where there is no room. */
bool submit(const open_engine &self, uint64_t tag, const image_list &inputs,
            const array_image &output, stream_handle stream)
{
    const auto pixels = pixels_of(inputs);
    const int count = static_cast<int>(pixels.size());
    const auto work = [&](pyra_engine *engine, pyra_error *error) {
        pyra_frame *frame = nullptr;
        pyra_status status = pyra_acquire(engine, 0, &frame, error);
        if (status != PYRA_OK)
            return status;
        frame->tag = tag;
        status = stream ? pyra_cuda_submit(engine, frame, pixels.data(), count, &output.pixels,
                                           stream_of(*stream), stream_of(*stream), error)
                        : pyra_submit_images(engine, frame, pixels.data(), count, error);
        if (status < PYRA_OK)
            pyra_release(engine, frame);
        return status;
    };
    return call_on(self, work) == PYRA_OK;
}

using reading = std::tuple<int, std::string, double, double>;

/* Of a frame on loan, or the latest. It needs no GIL. */
std::vector<reading> readings_of(pyra_engine *engine, const pyra_frame *frame)
{
    std::vector<reading> readings;
    pyra_reading_info info{};
    info.size = sizeof info;
    double value = 0;
    for (int index = 0;
         pyra_reading_query(engine, index, &info, nullptr) == PYRA_OK &&
         pyra_get_reading(engine, frame, info.step, info.name, &value, nullptr) == PYRA_OK;
         index++)
        readings.emplace_back(info.step, info.name, value, info.codes_per_unit);
    return readings;
}

std::vector<reading> get_readings(const open_engine &self)
{
    std::vector<reading> readings;
    call_on(self, [&](pyra_engine *engine, pyra_error *) {
        readings = readings_of(engine, nullptr);
        return PYRA_OK;
    });
    return readings;
}

/* Returns the result's tag and readings. One on the host is copied to the image that `outputs` has
 * for that tag. */
nb::object receive(const open_engine &self, int64_t timeout_ns, const nb::dict &outputs)
{
    /* NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may close it */
    const open_engine share = self;
    pyra_frame *frame = nullptr;
    call_on(share, [&](pyra_engine *engine, pyra_error *error) {
        return pyra_receive(engine, timeout_ns, &frame, error);
    });
    if (!frame)
        return nb::none();
    const uint64_t tag = frame->tag;
    const nb::object output = outputs.attr("get")(tag);
    const array_image *to = output.is_none() ? nullptr : nb::cast<const array_image *>(output);
    std::vector<reading> readings;
    call_on(share, [&](pyra_engine *engine, pyra_error *error) {
        readings = readings_of(engine, frame);
        const pyra_status status = to ? pyra_image_copy(&to->pixels, frame->image, error) : PYRA_OK;
        pyra_release(engine, frame);
        return status;
    });
    return nb::make_tuple(tag, readings);
}

void register_buffers(const open_engine &self, const std::vector<nb::ndarray<nb::ro>> &arrays)
{
    std::vector<pyra_cuda_buffer> buffers(arrays.size());
    for (size_t i = 0; i < arrays.size(); i++)
        buffers[i] = {const_cast<void *>(arrays[i].data()), arrays[i].nbytes()};
    const auto work = [&](pyra_engine *engine, pyra_error *error) {
        return pyra_cuda_register_queue(engine, buffers.data(), static_cast<int>(buffers.size()),
                                        error);
    };
    if (call_on(self, work) != PYRA_OK)
        fail(PYRA_ERROR_STATE, "frames are still under way");
}

nb::tuple describe_output(const open_engine &self)
{
    pyra_image image{};
    call_on(self, [&](pyra_engine *engine, pyra_error *) {
        pyra_wrap(engine, PYRA_OUTPUT, &image, sizeof image, nullptr);
        return PYRA_OK;
    });
    const pyra_format_info *format = pyra_format_describe(image.format);
    if (!format)
        fail(PYRA_ERROR_STATE, "the engine belongs to another process");
    return nb::make_tuple(image.width, image.height, format->name);
}

void set(const open_engine &self, int step, const std::string &settings)
{
    const char *text = c_text(settings);
    call_on(self, [&](pyra_engine *engine, pyra_error *error) {
        return pyra_set(engine, step, text, error);
    });
}

/* False while a frame needs the calibration before the last. */
bool calibrate(const open_engine &self, const array_image *dark, const array_image *flat,
               const array_image *defects)
{
    const auto pixels = pixels_of({dark, flat, defects});
    const auto work = [&](pyra_engine *engine, pyra_error *error) {
        return pyra_calibrate(engine, pixels[0], pixels[1], pixels[2], error);
    };
    return call_on(self, work) == PYRA_OK;
}

void inject(const open_engine &self, int drill, uint64_t frame_number, uint64_t every)
{
    call_on(self, [&](pyra_engine *engine, pyra_error *error) {
        return pyra_inject(engine, static_cast<pyra_drill>(drill), frame_number, every, error);
    });
}

nb::dict get_stats(const open_engine &self)
{
    pyra_stats stats{};
    stats.size = sizeof stats;
    call_on(self, [&](pyra_engine *engine, pyra_error *error) {
        return pyra_get_stats(engine, &stats, error);
    });
    nb::dict fields;
#define GIVE(field) fields[#field] = stats.field;
#define GIVE_SPREAD(of) GIVE(of##_p50_ns) GIVE(of##_p99_ns) GIVE(of##_max_ns)
    /* clang-format off */
    GIVE(frames_in) GIVE(frames_out) GIVE(dropped) GIVE(failed) GIVE(pending) GIVE(late)
    GIVE(reduced) GIVE(empty_ticks) GIVE(frames_on_cuda) GIVE(frames_on_cpu) GIVE(replayed)
    GIVE(recoveries) GIVE(verified) GIVE(mismatches) GIVE(checkpoints) GIVE(fps) GIVE(queue_frames)
    GIVE_SPREAD(latency) GIVE_SPREAD(compute) GIVE_SPREAD(delay) GIVE(device_used_bytes)
        /* clang-format on */
        fields["backend"] = stats.backend == PYRA_BACKEND_CUDA ? "cuda" : "cpu";
    fields["isolation"] = stats.isolation == PYRA_ISOLATION_PROCESS ? "process" : "none";
    fields["health"] = pyra_health_name(stats.health);
    fields["health_reason"] = text_of(stats.health_reason);
    fields["hardware"] = text_of(stats.hardware);
    nb::list pids;
    for (int i = 0; i < stats.worker_count; i++)
        pids.append(stats.worker_pids[i]);
    fields["worker_pids"] = nb::tuple(pids);
    return fields;
}

} // namespace

void bind_engine(nb::module_ &module)
{
    module.attr("MAX_BUFFERS") = PYRA_CUDA_MAX_BUFFERS;
    const nb::arg any;
    const auto optional = nb::arg().none();
    nb::class_<shared_device>(module, "Device").def("__init__", open_device);
    nb::class_<open_engine>(module, "Engine")
        .def("__init__", start, any, any, any, optional)
        .def("close",
             [](open_engine &self) {
                 self = {self.events, nullptr, nullptr};
             })
        .def("take_events", [](const open_engine &self) { return self.events->take(); })
        .def("process", process, any, any, optional)
        .def("expect", expect)
        .def("expect_nothing", [](open_engine &self) { self.usual.reset(); })
        .def("process_usual", process_usual, optional, optional)
        .def("submit", submit, any, any, any, optional)
        .def("receive", receive)
        .def("register", register_buffers)
        .def("describe_output", describe_output)
        .def("set", set)
        .def("calibrate", calibrate, optional, optional, optional)
        .def("inject", inject)
        .def("get_stats", get_stats)
        .def("get_readings", get_readings);
}
