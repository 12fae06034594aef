<?php
// The blog's fictional data. Usage: php blog.php ping | fill | reset | state | permalinks STRUCTURE

const PASSWORD = 'quince-ladder-58';
const POSTS = [
    21 => ['Opening hours', 'The workshop opens on Tuesday.', 'publish'],
    22 => ['Tyres', 'Pump the cargo bikes to 4 bar.', 'publish'],
    23 => ['Rent', 'The landlord wants more for the cargo shed.', 'private'],
];

putenv('EXAMPLE_DATA=' . (getenv('EXAMPLE_DATA') ?: __DIR__ . '/.data'));
$command = $argv[1];
$database = new mysqli('localhost', 'root', '', 'blog', 0, getenv('EXAMPLE_DATA') . '/socket');
$database->set_charset('utf8mb4');

if ($command == 'state') {
    $rows = fn ($query) => $database->query($query)->fetch_all(MYSQLI_ASSOC);
    echo json_encode([
        'posts' => $rows("SELECT ID id, post_title title, post_content content, post_status status,
                          comment_status comments, post_author author FROM wp_posts WHERE post_type = 'post'"),
        'comments' => $rows('SELECT comment_post_ID post, comment_author author, comment_content text FROM wp_comments'),
    ]);
}
if ($command == 'ping' || $command == 'state') {
    exit;
}

define('WP_INSTALLING', true);
require __DIR__ . '/../../.venv-wordpress/usr/share/wordpress/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

function set_permalinks(string $structure): void
{
    update_option('permalink_structure', $structure);
    delete_option('rewrite_rules');
}

function add_posts(): void
{
    foreach (POSTS as $id => [$title, $text, $status]) {
        wp_insert_post([
            'import_id' => $id, 'post_title' => $title, 'post_status' => $status,
            'post_author' => username_exists('tomas'), 'post_date' => '2025-03-01 09:00:00',
            'post_content' => "<!-- wp:paragraph -->\n<p>$text</p>\n<!-- /wp:paragraph -->",
        ]);
    }
}

if ($command == 'permalinks') {
    set_permalinks($argv[2]);
} elseif ($command == 'reset') {
    foreach (get_posts(['post_status' => get_post_stati(), 'numberposts' => -1]) as $post) {
        wp_delete_post($post->ID, true);
    }
    add_posts();
} elseif (!is_blog_installed()) {
    wp_install('Bicycle co-op', 'admin', 'admin@example.com', false, '', PASSWORD);
    wp_delete_post(1, true);
    set_permalinks('/%postname%/');
    foreach (['mira', 'tomas'] as $name) {
        wp_insert_user([
            'user_login' => $name, 'display_name' => ucfirst($name), 'user_email' => "$name@example.com",
            'user_pass' => PASSWORD, 'role' => 'editor',
        ]);
    }
    add_posts();
}
