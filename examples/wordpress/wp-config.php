<?php
// The example's WordPress. It answers at whatever address it is asked, and sends nothing to other servers.

define('DB_HOST', 'localhost:' . getenv('EXAMPLE_DATA') . '/socket');
define('DB_NAME', 'blog');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
$table_prefix = 'wp_';

define('WP_HOME', 'http://' . ($_SERVER['HTTP_HOST'] ?? 'localhost'));
define('WP_SITEURL', WP_HOME);
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);

defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn () => new WP_Error('offline', 'The example is offline.'));
add_filter('pre_wp_mail', fn () => true);
add_filter('pre_option_show_avatars', fn () => 0);
require_once ABSPATH . 'wp-settings.php';
