// The main of the program that tells a build what a project's host sources define.
namespace dojo {
void describe_operators(const char* path);
}

int main(int, char** arguments) { dojo::describe_operators(arguments[1]); }
