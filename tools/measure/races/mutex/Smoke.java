import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/** Monitors, parking and collections of garbage, all of which a JVM builds on pthread mutexes. */
public class Smoke {
    static final int PAIRS = 4;
    static final int ITEMS = 20000;
    static final BlockingQueue<int[]> queue = new ArrayBlockingQueue<>(16);
    static long sum;

    static synchronized void add(int item) {
        sum += item;
    }

    static Thread start(boolean produces) {
        Thread thread = new Thread(() -> {
            try {
                for (int item = 1; item <= ITEMS; item++) {
                    if (produces)
                        queue.put(new int[item % 1000]);
                    else
                        add(queue.take().length);
                    if (item % 10000 == 0)
                        System.gc();
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread[] threads = new Thread[2 * PAIRS];
        for (int i = 0; i < threads.length; i++)
            threads[i] = start(i % 2 == 0);
        for (Thread thread : threads)
            thread.join();
        if (sum != PAIRS * (ITEMS / 1000) * 499500L)
            throw new AssertionError("the sum is " + sum);
        System.out.println("sum " + sum);
    }
}
