/* A CUDA application whose frames never leave the card: its own kernel draws, pyrapipe enhances,
 * and another kernel measures, all on one stream. */
#include <pyrapipe/cuda.h>

#include <cstdio>
#include <cstdlib>

constexpr int WIDTH = 1920, HEIGHT = 1080, FRAMES = 100;

__global__ void draw_ripple(uint16_t *pixels, size_t row_pixels, int amplitude)
{
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < WIDTH)
        pixels[blockIdx.y * row_pixels + x] = 30000 + amplitude * (x % 2);
}

__global__ void measure_ripple(const uint16_t *pixels, size_t row_pixels, int *amplitude)
{
    const uint16_t *middle = pixels + HEIGHT / 2 * row_pixels + WIDTH / 2;
    *amplitude = middle[1] - middle[0];
}

static void check(bool went_well, const char *message)
{
    if (!went_well) {
        (void)std::fprintf(stderr, "cuda: %s\n", message);
        std::exit(1);
    }
}

static void check(cudaError_t code)
{
    check(code == cudaSuccess, cudaGetErrorString(code));
}

static pyra_cuda_buffer allocate(pyra_engine *engine, int index, pyra_image *image)
{
    pyra_cuda_buffer buffer = {nullptr,
                               pyra_cuda_wrap(engine, index, image, sizeof *image, nullptr)};
    check(cudaMalloc(&buffer.data, buffer.bytes));
    pyra_cuda_wrap(engine, index, image, sizeof *image, buffer.data);
    return buffer;
}

int main()
{
    pyra_config config = {};
    config.size = sizeof config;
    config.width = WIDTH;
    config.height = HEIGHT;
    config.format = PYRA_FORMAT_GRAY16;
    config.effects = "detail:gain=3";
    config.backend = PYRA_BACKEND_CUDA;
    config.isolation = PYRA_ISOLATION_NONE; /* the fastest; the default survives GPU faults */
    pyra_engine *engine = nullptr;
    pyra_error error;
    check(pyra_open(&config, &engine, &error) == PYRA_OK, error.message);

    pyra_image in, out;
    const pyra_cuda_buffer buffers[] = {allocate(engine, 0, &in),
                                        allocate(engine, PYRA_CUDA_OUTPUT, &out)};
    check(pyra_cuda_register(engine, buffers, 2, &error) == PYRA_OK, error.message);
    cudaStream_t stream;
    int *amplitude = nullptr;
    check(cudaStreamCreate(&stream));
    check(cudaMallocHost(&amplitude, sizeof *amplitude));

    const pyra_image *inputs[] = {&in};
    for (int frame = 1; frame <= FRAMES; frame++) {
        draw_ripple<<<dim3((WIDTH + 255) / 256, HEIGHT), 256, 0, stream>>>(
            static_cast<uint16_t *>(in.data[0]), in.stride_bytes[0] / 2, frame);
        check(pyra_cuda_process(engine, inputs, 1, &out, stream, nullptr, &error) == PYRA_OK,
              error.message);
        measure_ripple<<<1, 1, 0, stream>>>(static_cast<uint16_t *>(out.data[0]),
                                            out.stride_bytes[0] / 2, amplitude);
    }
    check(cudaGetLastError());
    check(cudaStreamSynchronize(stream));
    std::printf("a ripple of %d has become %d\n", FRAMES, *amplitude);

    pyra_close(engine); /* before the buffers that it has registered go */
    for (const pyra_cuda_buffer &buffer : buffers)
        check(cudaFree(buffer.data));
    check(cudaFreeHost(amplitude));
    check(cudaStreamDestroy(stream));
    return 0;
}
