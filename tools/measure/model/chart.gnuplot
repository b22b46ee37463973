# report.sh defines `data`, with one block for each of `workloads`, and `picture`.
set terminal svg size 900,800 font "sans-serif,13" noenhanced background "white"
set output picture
set border 3 linecolor "#707880"
set tics nomirror scale 0
set grid linetype 1 linecolor "#e4e6e8"
set logscale x 2
set xrange [1:1024]
set xtics 4
set yrange [0:*]
set xlabel "contenders"
unset key

set linetype 1 linecolor "#c0392b" linewidth 1.5
set linetype 2 linecolor "#707880" linewidth 1.5
set linetype 3 linecolor "#d68910" linewidth 1.5
set linetype 4 linecolor "#1e8449" linewidth 1.5
set linetype 5 linecolor "#0b63c5" linewidth 3
set linetype 6 linecolor "#0b63c5" linewidth 3 dashtype 2
set linetype 7 linecolor "#7d3c98" linewidth 2 dashtype 3
array name[7] = ["atomic", "read-first", "spin-less", "futex mutex", "spinpark, threads", \
    "spinpark, processes", "spinpark, preload"]

set multiplot layout 3,3 title "Modelled, not measured: thousands of selects a second"
do for [w = 1:words(workloads)] {
    set title word(workloads, w)." (modelled)"
    plot for [l = 1:7] data index w - 1 using 1:(column(l + 1)) with lines linetype l
}
unset title; unset border; unset tics; unset grid; unset xlabel
set key center center Left reverse
plot [][0:1] for [l = 1:7] -1 with lines linetype l title name[l]
unset multiplot
