// Enhances a region of a cv::Mat in place.
#include <pyrapipe/pyrapipe.h>

#include <opencv2/core.hpp>

#include <iostream>
#include <memory>
#include <stdexcept>

static pyra_format format_of(const cv::Mat &mat)
{
    switch (mat.type()) {
    case CV_8UC1:
        return PYRA_FORMAT_GRAY;
    case CV_16UC1:
        return PYRA_FORMAT_GRAY16;
    case CV_32FC1:
        return PYRA_FORMAT_GRAYF32;
    case CV_8UC3:
        return PYRA_FORMAT_BGR24;
    case CV_8UC4:
        return PYRA_FORMAT_BGRA;
    default:
        throw std::invalid_argument("no pixel format matches " + cv::typeToString(mat.type()));
    }
}

// A view of the same pixels. The stride makes it right for a region of a larger matrix too.
static pyra_image image_of(const cv::Mat &mat)
{
    pyra_image image{};
    pyra_image_wrap(&image, sizeof image, mat.cols, mat.rows, format_of(mat), mat.data);
    image.stride_bytes[0] = static_cast<ptrdiff_t>(mat.step);
    return image;
}

// Opening is the costly part: keep one for all the frames of a size and type.
class Enhancer
{
  public:
    Enhancer(const cv::Mat &like, const char *effects)
    {
        pyra_config config{};
        config.size = sizeof config;
        config.width = like.cols;
        config.height = like.rows;
        config.format = format_of(like);
        config.effects = effects;
        pyra_engine *opened = nullptr;
        check(pyra_open(&config, &opened, &error));
        engine.reset(opened);
    }

    // `output` may be `input`.
    void process(const cv::Mat &input, cv::Mat &output)
    {
        output.create(input.size(), input.type());
        const pyra_image from = image_of(input), to = image_of(output);
        check(pyra_process(engine.get(), &from, &to, &error));
    }

  private:
    void check(pyra_status status) const
    {
        if (status != PYRA_OK)
            throw std::runtime_error(error.message);
    }

    std::unique_ptr<pyra_engine, decltype(&pyra_close)> engine{nullptr, pyra_close};
    pyra_error error{};
};

static double contrast(const cv::Mat &mat)
{
    cv::Scalar mean, deviation;
    cv::meanStdDev(mat.reshape(1), mean, deviation);
    return deviation[0];
}

int main()
try {
    cv::Mat frame(480, 641, CV_8UC3); // as cv::VideoCapture would give it
    cv::randn(frame, cv::Scalar::all(128), cv::Scalar::all(4));
    cv::Mat left = frame.colRange(0, 321);

    Enhancer enhancer(left, "detail:gain=3:limit=inf");
    enhancer.process(left, left);

    std::cout.precision(2);
    std::cout << "contrast: " << contrast(left) << " on the enhanced half, "
              << contrast(frame.colRange(321, 641)) << " on the other\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
