// The JVM turns a SIGSEGV into an exception, and writes its own report of one that it cannot explain.
public class Guest {
  static native int useCuda();

  static native void crash();

  static int length(int[] array) {
    return array.length;
  }

  static int recurse(int depth) {
    return recurse(depth + 1) + 1;
  }

  public static void main(String[] arguments) {
    System.load(arguments[0]);
    int result = useCuda(), caught = 0;
    for (int i = 0; i < 200_000; i++) {
      try {
        length(i % 20_000 == 19_999 ? null : new int[1]);
      } catch (NullPointerException expected) {
        caught++;
      }
    }
    try {
      recurse(0);
    } catch (StackOverflowError expected) {
      caught++;
    }
    System.out.println("result " + result + ", caught " + caught);
    if (arguments.length > 1) crash();
  }
}
